// The peer: a Node function that reads one item from DynamoDB with the AWS SDK, behind the least runtime there can be.
const http = require("node:http");
const { DynamoDBClient, GetItemCommand } = require("@aws-sdk/client-dynamodb");

const client = new DynamoDBClient({});
const api = `http://${process.env.AWS_LAMBDA_RUNTIME_API}/2018-06-01/runtime/invocation`;

const exchange = (method, path, body) =>
  new Promise((resolve) => http.request(api + path, { method }, (reply) => reply.resume().on("end", resolve)).end(body));

async function main() {
  for (;;) {
    await exchange("GET", "/next");
    const { Item } = await client.send(new GetItemCommand({ TableName: "table", Key: { pk: { S: "item/run/1" } } }));
    await exchange("POST", "/1/response", JSON.stringify({ statusCode: Item ? 200 : 404 }));
  }
}

main();
