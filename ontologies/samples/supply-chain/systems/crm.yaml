openapi: 3.1.0
info: { title: Sample CRM, version: "1" }
security: [{ oauth: [notices] }]
paths:
  /notices:
    get:
      operationId: listNotices
      responses:
        "200":
          description: Every notice, withdrawn or not
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Notice" } }
    post:
      operationId: createNotice
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [customerId, message]
              properties: { customerId: { type: string }, message: { type: string } }
      responses:
        "201": { $ref: "#/components/responses/Notice" }
        "404": { description: There is no such customer }
        "422": { description: The message is empty }
  /notices/{id}:
    delete:
      operationId: withdrawNotice
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - { name: reason, in: query, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Notice" }
        "404": { description: There is no such notice }
components:
  securitySchemes:
    oauth:
      type: oauth2
      flows:
        clientCredentials:
          tokenUrl: /oauth/token
          scopes: { notices: Send and withdraw notices }
  responses:
    Notice:
      description: The notice
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Notice" }
  schemas:
    Notice:
      type: object
      required: [id, customerId, message]
      properties:
        id: { type: string }
        customerId: { type: string }
        message: { type: string }
        withdrawn: { type: [string, "null"], description: Why it was withdrawn }
