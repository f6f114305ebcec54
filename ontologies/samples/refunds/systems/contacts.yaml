openapi: 3.1.0
info: { title: Sample CRM for refunds, version: "1" }
security: [{ key: [] }]
paths:
  /customers:
    get:
      operationId: listCustomers
      parameters:
        - { name: changed_since, in: query, schema: { type: string, format: date-time } }
        - { name: after, in: query, schema: { type: string } }
      responses:
        "200":
          description: One page. The Link header leads to the next
          content:
            application/json:
              schema:
                type: array
                items: { type: object, properties: { id: { type: string }, name: { type: string } } }
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-API-Key }
