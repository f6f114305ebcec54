openapi: 3.1.0
info: { title: Sample chat tool, version: "1" }
security: [{ token: [] }]
paths:
  /messages:
    get:
      operationId: listMessages
      responses:
        "200": { description: Every message }
    post:
      operationId: postMessage
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [channel, text]
              properties: { channel: { type: string }, text: { type: string } }
      responses:
        "200":
          description: Whether it was posted, and if not why
          content:
            application/json:
              schema: { type: object, properties: { ok: { type: boolean }, error: { type: string } } }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
