openapi: 3.1.0
info:
  title: Sample ERP
  version: "1"
  description: >-
    A POST may carry an Idempotency-Key header. The same request under the same key gets the first answer
    again and has no second effect. Another request under that key is a 422.
security: [{ key: [] }]
paths:
  /purchase-orders:
    get:
      operationId: listPurchaseOrders
      responses:
        "200":
          description: Every purchase order
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/PurchaseOrder" } }
  /purchase-orders/{id}:
    get:
      operationId: getPurchaseOrder
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200": { $ref: "#/components/responses/PurchaseOrder" }
        "404": { description: There is no such order }
  /purchase-orders/{id}/hold:
    post:
      operationId: holdPurchaseOrder
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody: { $ref: "#/components/requestBodies/Reason" }
      responses:
        "200": { $ref: "#/components/responses/PurchaseOrder" }
        "404": { description: There is no such order }
        "409": { description: The order is not open }
  /purchase-orders/{id}/release:
    post:
      operationId: releasePurchaseOrder
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200": { $ref: "#/components/responses/PurchaseOrder" }
        "404": { description: There is no such order }
        "409": { description: The order is not on hold }
  /expedite-requests:
    get:
      operationId: listExpediteRequests
      responses:
        "200":
          description: Every request, withdrawn or not
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/ExpediteRequest" } }
    post:
      operationId: createExpediteRequest
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [poId, reason]
              properties: { poId: { type: string }, reason: { type: string } }
      responses:
        "201": { $ref: "#/components/responses/ExpediteRequest" }
        "404": { description: There is no such order }
        "409": { description: The order is on hold or closed }
  /expedite-requests/{id}/withdraw:
    post:
      operationId: withdrawExpediteRequest
      parameters: [{ $ref: "#/components/parameters/id" }]
      requestBody: { $ref: "#/components/requestBodies/Reason" }
      responses:
        "200": { $ref: "#/components/responses/ExpediteRequest" }
        "404": { description: There is no such request }
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-API-Key }
  parameters:
    id: { name: id, in: path, required: true, schema: { type: string } }
  requestBodies:
    Reason:
      required: true
      content:
        application/json:
          schema: { type: object, required: [reason], properties: { reason: { type: string } } }
  responses:
    PurchaseOrder:
      description: The order
      content:
        application/json:
          schema: { $ref: "#/components/schemas/PurchaseOrder" }
    ExpediteRequest:
      description: The request
      content:
        application/json:
          schema: { $ref: "#/components/schemas/ExpediteRequest" }
  schemas:
    PurchaseOrder:
      type: object
      required: [id, status]
      properties:
        id: { type: string }
        status: { type: string, enum: [OPEN, ON_HOLD, CLOSED] }
        holdReason: { type: [string, "null"] }
    ExpediteRequest:
      type: object
      required: [id, poId, reason]
      properties:
        id: { type: string }
        poId: { type: string }
        reason: { type: string }
        withdrawn: { type: [string, "null"], description: Why it was withdrawn }
