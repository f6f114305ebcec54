name: an assignee whom the graph doesn't know goes back to the model
model:
  - query_graph: { sparql: "SELECT ?who WHERE { ?who tasks:skill 'databases' }" }
  - finish: { priority: "tasks:Critical", suggestedAssignee: "employee:E-9" }
  - finish: { priority: "tasks:Critical", labels: [backup], suggestedAssignee: "employee:E-2" }
script:
  - invoke: { action: TriageTask, key: T-2, as: { roles: [lead] } }
    expect:
      status: succeeded
      results: [{ labels: [backup], suggestedAssignee: "https://example.org/employee/E-2" }]
