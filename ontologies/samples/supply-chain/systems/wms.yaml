openapi: 3.1.0
info: { title: Sample WMS, version: "1" }
security: [{ basic: [] }]
paths:
  /shipments:
    get:
      operationId: listShipments
      responses:
        "200":
          description: Every shipment
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Shipment" } }
  /shipments/{no}:
    get:
      operationId: getShipment
      parameters: [{ $ref: "#/components/parameters/no" }]
      responses:
        "200": { $ref: "#/components/responses/Shipment" }
        "404": { description: There is no such shipment }
  /shipments/{no}/priority:
    put:
      operationId: setShipmentPriority
      parameters: [{ $ref: "#/components/parameters/no" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [priority]
              properties:
                priority: { type: string, enum: [NORMAL, URGENT] }
                requestedBy: { type: string }
      responses:
        "200": { $ref: "#/components/responses/Shipment" }
        "404": { description: There is no such shipment }
        "409": { description: A delivered shipment can't be made urgent }
components:
  securitySchemes:
    basic: { type: http, scheme: basic }
  parameters:
    "no": { name: "no", in: path, required: true, schema: { type: string } }
  responses:
    Shipment:
      description: The shipment
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Shipment" }
  schemas:
    Shipment:
      type: object
      required: ["no", status, priority, delayDays]
      properties:
        "no": { type: string }
        status: { type: string, enum: [IN_TRANSIT, DELIVERED] }
        priority: { type: string, enum: [NORMAL, URGENT] }
        delayDays: { type: integer }
        requestedBy: { type: [string, "null"], description: Who asked for its priority }
