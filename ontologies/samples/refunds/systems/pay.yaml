openapi: 3.1.0
info: { title: Sample payment API, version: "2026-01" }
security: [{ key: [] }]
paths:
  /charges:
    get:
      operationId: listCharges
      parameters:
        - { name: limit, in: query, schema: { type: integer } }
        - { name: after, in: query, schema: { type: string } }
      responses:
        "200":
          description: One page
          content:
            application/json:
              schema:
                type: object
                properties:
                  data: { type: array, items: { $ref: "#/components/schemas/Charge" } }
                  has_more: { type: boolean }
                  next: { type: [string, "null"] }
  /charges/{id}:
    parameters:
      - { name: id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getCharge
      responses:
        "200":
          description: The charge
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Charge" }
        "404": { description: There is no such charge }
    delete:
      operationId: deleteCharge
      responses:
        "200": { description: It is gone }
  /refunds:
    post:
      operationId: createRefund
      description: The refund is pending until the webhook refund.settled, which has its refund_id and status.
      parameters:
        - { name: Api-Version, in: header, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            encoding: { metadata: { style: deepObject, explode: true } }
            schema:
              type: object
              required: [charge, amount]
              properties:
                charge: { type: string }
                amount: { type: number }
                metadata: { type: object, additionalProperties: { type: string } }
      responses:
        "201":
          description: The refund
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: { type: string }
                  charge: { type: string }
                  amount: { type: number }
                  metadata: { type: object, additionalProperties: { type: string } }
                  card: { type: object, properties: { holder: { type: string }, last4: { type: string } } }
        "402": { description: That is more than is left of the charge }
components:
  securitySchemes:
    key: { type: http, scheme: bearer }
  schemas:
    Charge:
      type: object
      properties:
        id: { type: string }
        customer: { type: string }
        amount: { type: number }
        refunded: { type: number, description: Pending refunds count }
