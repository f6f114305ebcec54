openapi: 3.1.0
info: { title: Sample facilities backend, version: "1" }
security: [{ token: [] }]
paths:
  /work-orders:
    get:
      operationId: listWorkOrders
      responses:
        "200":
          description: Every work order
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/WorkOrder" } }
  /work-orders/{id}:
    get:
      operationId: getWorkOrder
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The work order
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WorkOrder" }
        "404": { description: There is no such work order }
  /work-orders/{id}/risk:
    get:
      operationId: assessRisk
      description: Rates the order by its trade and by how many people it affects.
      parameters: [{ $ref: "#/components/parameters/id" }]
      responses:
        "200":
          description: The assessment
          content:
            application/json:
              schema:
                type: object
                required: [priority, rationale]
                properties:
                  priority: { $ref: "#/components/schemas/Priority" }
                  rationale: { type: string }
        "404": { description: There is no such work order }
  /permits:
    get:
      operationId: listPermits
      responses:
        "200":
          description: Every permit
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [permitNo, workOrderId, valid]
                  properties:
                    permitNo: { type: string }
                    workOrderId: { type: string }
                    valid: { type: boolean }
  /dispatches:
    get:
      operationId: listDispatches
      responses:
        "200":
          description: Every dispatch, recalled or not
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Dispatch" } }
    post:
      operationId: dispatchCrew
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [workOrderId, priority, approvedBy]
              properties:
                workOrderId: { type: string }
                priority: { $ref: "#/components/schemas/Priority" }
                approvedBy: { type: string }
                permitNo: { type: string, description: Required for electrical work }
      responses:
        "201":
          description: The crew is on its way
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Dispatch" }
        "404": { description: There is no such work order }
        "409": { description: "A crew is already out, or the work has no valid permit" }
  /dispatches/{ref}:
    delete:
      operationId: recallCrew
      parameters:
        - { name: ref, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: "The crew is recalled, and the work order is open again" }
        "404": { description: There is no such dispatch }
components:
  securitySchemes:
    token: { type: http, scheme: bearer }
  parameters:
    id: { name: id, in: path, required: true, schema: { type: string } }
  schemas:
    Priority: { type: string, enum: [LOW, MEDIUM, HIGH] }
    Status: { type: string, enum: [OPEN, DISPATCHED] }
    WorkOrder:
      type: object
      required: [workOrderId, title, status, electrical, peopleAffected]
      properties:
        workOrderId: { type: string }
        title: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        electrical: { type: boolean }
        peopleAffected: { type: integer }
    Dispatch:
      type: object
      required: [ref, workOrderId, workOrderStatus, priority, approvedBy, recalled]
      properties:
        ref: { type: string }
        workOrderId: { type: string }
        workOrderStatus: { $ref: "#/components/schemas/Status" }
        priority: { $ref: "#/components/schemas/Priority" }
        approvedBy: { type: string }
        permitNo: { type: [string, "null"] }
        recalled: { type: boolean }
