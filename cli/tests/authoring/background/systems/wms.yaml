openapi: 3.0.3
paths:
  /shipments/{shipment_no}/priority:
    put:
      operationId: setShipmentPriority
      requestBody: { content: { application/json: { schema: { type: object } } } }
      responses: { 204: {} }
