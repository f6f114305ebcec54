"""Holds a request against an OpenAPI document with openapi-core, which shares no code with Ontact."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import yaml
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest
from werkzeug.datastructures import ImmutableMultiDict

from loopback import Request


class Contract:
    def __init__(self, file: Path) -> None:
        text = file.read_text(encoding="utf-8")
        document = json.loads(text) if file.suffix == ".json" else yaml.load(text, yaml.CSafeLoader)
        if "swagger" in document:
            document = from_swagger(document)
        # openapi-core lets any request pass an OAuth 2 scheme. On the wire, that is a bearer token.
        for scheme in document.get("components", {}).get("securitySchemes", {}).values():
            if scheme["type"] == "oauth2":
                scheme.update(type="http", scheme="bearer")
        # Requests are what is judged: a flaw elsewhere in a vendor's document mustn't stop that.
        self.api = OpenAPI.from_dict(document, config=Config(spec_validator_cls=None))  # type: ignore[arg-type, unused-ignore]
        self.server = urlsplit(document.get("servers", [{"url": "http://127.0.0.1"}])[0]["url"])

    def faults(self, request: Request) -> list[str]:
        """The vendor's host is only a name for matching the document's `servers`; nothing is sent."""
        described = MockRequest(
            f"{self.server.scheme}://{self.server.netloc}",
            request.method,
            request.path,
            headers=request.headers,
            data=request.body or None,
            content_type=request.headers.get("content-type", ""),
        )
        described.parameters.query = ImmutableMultiDict(parse_qsl(request.query, keep_blank_values=True))
        errors = self.api.request_validator.iter_errors(described)
        return [f"{type(error).__name__}: {error} ({error.__cause__})" for error in errors]


def from_swagger(document: Any) -> Any:
    """openapi-core reads version 3 only, so the request side of a Swagger 2 document is restated in it."""

    def schema(parameter: Any) -> Any:
        return {key: value for key, value in parameter.items() if key not in ("name", "in", "required")}

    def restated(operation: Any) -> Any:
        given = operation.get("parameters", [])
        fields = [parameter for parameter in given if parameter["in"] == "formData"]
        form = {
            "type": "object",
            "properties": {field["name"]: schema(field) for field in fields},
            "required": [field["name"] for field in fields if field.get("required")],
        }
        content = {kind: {"schema": form} for kind in operation.get("consumes", [])}
        return {
            "security": operation.get("security", []),
            "parameters": [
                {"name": p["name"], "in": p["in"], "required": p.get("required", False), "schema": schema(p)}
                for p in given
                if p not in fields
            ],
        } | ({"requestBody": {"required": bool(form["required"]), "content": content}} if fields else {})

    return {
        "openapi": "3.0.3",
        "servers": [{"url": f"{document['schemes'][0]}://{document['host']}{document['basePath']}"}],
        "components": {"securitySchemes": document["securityDefinitions"]},
        "paths": {
            path: {method: restated(operation) for method, operation in item.items()}
            for path, item in document["paths"].items()
        },
    }
