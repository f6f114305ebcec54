openapi: 3.0.3
paths:
  /requests:
    post:
      operationId: createExpediteRequest
      requestBody: &anything { content: { application/json: { schema: { type: object } } } }
      responses: { 201: *anything }
  /requests/{request_id}/withdraw:
    post: { operationId: withdrawExpediteRequest, requestBody: *anything, responses: { 204: {} } }
