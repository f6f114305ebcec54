"""One do and undo pair for each public API, with the requests that it must come to."""

from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

from loopback import Reply

SECRET = "dummy-secret"
ISSUED_TOKEN = "dummy-issued-token"
NAME = "Café & Söhne + 100%"
REASON = "Ordered twice"

FORM = "application/x-www-form-urlencoded"
BEARER = "auth = { type = 'bearer', secret = 'api' }"
BEARER_SENT = ("authorization", f"Bearer {SECRET}")
SERVICE_SID = "MG" + "0123456789abcdef" * 2
ACCOUNT_ID = "66b262e2-561e-423e-8937-47d558f13442"


def basic(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()


@dataclass
class Call:
    operation: str
    arguments: dict[str, Any]
    line: str
    body: Any
    reply: Reply
    query: dict[str, str] = field(default_factory=dict)


@dataclass
class Pair:
    settings: str
    credential: tuple[str, str]
    do: Call
    undo: Call
    # A replacement in the first call's body that the document forbids.
    spoil: tuple[bytes, bytes]


PAIRS = {
    "petstore.yaml": Pair(
        BEARER,
        BEARER_SENT,
        Call(
            "addPet",
            {"body.name": "$this.name", "body.photoUrls": ["rex.png"], "body.status": "available"},
            "POST /api/v3/pet",
            {"name": NAME, "photoUrls": ["rex.png"], "status": "available"},
            (200, {"id": 9007199254740993, "name": NAME, "photoUrls": ["rex.png"]}),
        ),
        Call(
            "deletePet",
            {"path.petId": "$steps.do.response.id"},
            "DELETE /api/v3/pet/9007199254740993",
            None,
            (200, None),
        ),
        (b"available", b"asleep"),
    ),
    "twilio-messaging-v1.json": Pair(
        "auth = { type = 'basic', username = 'AC1', secret = 'api' }",
        ("authorization", basic("AC1", SECRET)),
        Call(
            "CreateService",
            {"body.FriendlyName": "$this.name", "body.StickySender": True, "body.ValidityPeriod": 600},
            "POST /v1/Services",
            {"FriendlyName": NAME, "StickySender": "true", "ValidityPeriod": "600"},
            (201, {"sid": SERVICE_SID, "friendly_name": NAME}),
        ),
        Call(
            "DeleteService",
            {"path.Sid": "$steps.do.response.sid"},
            f"DELETE /v1/Services/{SERVICE_SID}",
            None,
            (204, None),
        ),
        (b"FriendlyName", b"Name"),
    ),
    "adyen-checkout-v71.json": Pair(
        "auth = { type = 'api_key', header = 'X-API-Key', secret = 'api' }\nidempotency_header = 'Idempotency-Key'",
        ("x-api-key", SECRET),
        Call(
            "post-payments",
            {
                "body.amount": {"currency": "EUR", "value": 1250},
                "body.reference": "$this.name",
                "body.merchantAccount": "Shop",
                "body.returnUrl": "shop://paid",
                "body.paymentMethod": {"type": "applepay", "applePayToken": "dummy"},
            },
            "POST /v71/payments",
            {
                "amount": {"currency": "EUR", "value": 1250},
                "reference": NAME,
                "merchantAccount": "Shop",
                "returnUrl": "shop://paid",
                "paymentMethod": {"type": "applepay", "applePayToken": "dummy"},
            },
            (200, {"pspReference": "993617895204576J", "resultCode": "Authorised"}),
        ),
        Call(
            "post-payments-paymentPspReference-reversals",
            {"path.paymentPspReference": "$steps.do.response.pspReference", "body.merchantAccount": "Shop"},
            "POST /v71/payments/993617895204576J/reversals",
            {"merchantAccount": "Shop"},
            (201, {"pspReference": "993617894906488A", "status": "received"}),
        ),
        (b"1250", b'"1250"'),
    ),
    "xero-accounting.yaml": Pair(
        f"{BEARER}\nheaders = {{ xero-tenant-id = 'tenant' }}\nidempotency_header = 'Idempotency-Key'",
        BEARER_SENT,
        Call(
            "createAccount",
            {"body.Code": 200, "body.Name": "$this.name", "body.Type": "EXPENSE"},
            "PUT /api.xro/2.0/Accounts",
            {"Code": "200", "Name": NAME, "Type": "EXPENSE"},
            (200, {"Accounts": [{"AccountID": ACCOUNT_ID, "Code": "200", "Name": NAME}]}),
        ),
        Call(
            "deleteAccount",
            {"path.AccountID": "$steps.do.response.Accounts.0.AccountID"},
            f"DELETE /api.xro/2.0/Accounts/{ACCOUNT_ID}",
            None,
            (200, {"Accounts": [{"AccountID": ACCOUNT_ID, "Status": "DELETED"}]}),
        ),
        (b"EXPENSE", b"SPENDING"),
    ),
    "paypal-subscriptions-v1.json": Pair(
        "auth = { type = 'oauth2', token_url = '/v1/oauth2/token', client_id = 'shop', secret = 'api' }\n"
        "idempotency_header = 'PayPal-Request-Id'",
        ("authorization", f"Bearer {ISSUED_TOKEN}"),
        Call(
            "subscriptions.create",
            {"body.plan_id": "P-5ML4271244454362WXNWU5NQ", "body.quantity": 2},
            "POST /v1/billing/subscriptions",
            {"plan_id": "P-5ML4271244454362WXNWU5NQ", "quantity": "2"},
            (201, {"id": "I-BW452GLLEP1G", "status": "APPROVAL_PENDING"}),
        ),
        Call(
            "subscriptions.cancel",
            {"path.id": "$steps.do.response.id", "body.reason": "$cancel.reason"},
            "POST /v1/billing/subscriptions/I-BW452GLLEP1G/cancel",
            {"reason": REASON},
            (204, None),
        ),
        (b"plan_id", b"planId"),
    ),
    "box.json": Pair(
        BEARER,
        BEARER_SENT,
        Call(
            "post_folders",
            {"body.name": "$this.name", "body.parent.id": 0, "query.fields": ["id", "name"]},
            "POST /2.0/folders",
            {"name": NAME, "parent": {"id": "0"}},
            (201, {"id": "12345", "type": "folder", "name": NAME}),
            {"fields": "id,name"},
        ),
        Call(
            "delete_folders_id",
            {"path.folder_id": "$steps.do.response.id", "query.recursive": True},
            "DELETE /2.0/folders/12345",
            None,
            (204, None),
            {"recursive": "true"},
        ),
        (b'"0"', b"0"),
    ),
    "slack-web.json": Pair(
        BEARER,
        BEARER_SENT,
        Call(
            "chat_postMessage",
            # The document requires this header as well as the OAuth token, and Ontact sends it only if it is mapped.
            {"header.token": "$secret.api", "body.channel": "#orders", "body.text": "$this.name"},
            "POST /api/chat.postMessage",
            {"channel": "#orders", "text": NAME},
            (200, {"ok": True, "channel": "C1H9RESGL", "ts": "1503435956.000240"}),
        ),
        Call(
            "chat_delete",
            {"body.channel": "$steps.do.response.channel", "body.ts": "$steps.do.response.ts"},
            "POST /api/chat.delete",
            {"channel": "C1H9RESGL", "ts": "1503435956.000240"},
            (200, {"ok": True, "channel": "C1H9RESGL", "ts": "1503435956.000240"}),
        ),
        (b"channel", b"room"),
    ),
}
