"""llama.cpp's server, which speaks both providers' formats, judges Ontact's requests and writes the replies."""

import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest

from hosts import Caller, embedded, environment, process, send
from loopback import Mock, Reply, Request, free_ports, mock

KEY = "dummy-key"
PATHS = {"claude:Haiku": "/v1/messages", "openai:GPT4o": "/v1/chat/completions"}
WEATHER = {
    "toolName": "weather",
    "text": "The sky over a city.",
    "inputSchema": json.dumps(
        {"type": "object", "properties": {"city": {"enum": ["Oslo", "Lima"]}}, "required": ["city"]}
    ),
}
HISTORY = [
    {"role": "user", "text": "How is the sky at home?"},
    {"role": "assistant", "toolCalls": [{"callId": "c1", "toolName": "weather", "arguments": '{"city":"Oslo"}'}]},
    {"role": "user", "toolResults": [{"callId": "c1", "text": "Sleet, -3 °C"}]},
]

MODEL = """@prefix : <urn:check:> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix claude: <urn:ontact:claude:> . @prefix openai: <urn:ontact:openai:> .
@prefix rars-act: <https://poliglot.io/rars/spec/actions#> . @prefix rars-ai: <https://poliglot.io/rars/spec/genai#> .
@prefix rars-build: <https://poliglot.io/rars/spec/build#> . @prefix sh: <http://www.w3.org/ns/shacl#> .
:Assessment a owl:Class .
[] a sh:NodeShape ; sh:targetClass :Assessment ;
    sh:property [ sh:path :risk ; sh:in ( "low" "high" ) ; sh:minCount 1 ; sh:maxCount 1 ] .
"""
AGENT = """:{name} a rars-act:Action ; rars-act:isClassifiedAs rars-act:Query ; rars-act:resultScheme :Assessment ;
    rars-act:handler [ a rars-ai:AgenticHandler ; rars-ai:agentModel {model} ; rars-ai:maxIterations 2 ;
        rars-ai:taskPrompt [ a rars-build:Artifact ; rars-build:content "Rate the risk of a day's delay." ] ] .
"""


@dataclass
class Lab:
    llama: str
    relay: Mock = field(init=False)
    caller: Caller = field(init=False)
    # Added to each request on its way, to keep an agent's replies short.
    overrides: dict[str, Any] = field(default_factory=dict)

    def forward(self, sent: Request) -> Reply:
        headers = {name: value for name, value in sent.headers.items() if name not in ("host", "content-length")}
        body = json.dumps(sent.json | self.overrides).encode() if self.overrides else sent.body
        return send(sent.method, self.llama + sent.path, headers, body)

    def complete(self, model: str, payload: dict[str, Any]) -> Any:
        body = {"subject": model, "payload": {"maxTokens": 16} | payload}
        [result] = self.caller.run("/v1/actions/ChatComplete/invoke", body, until="succeeded")["results"]
        assert [sent.path for sent in self.relay.requests] == [PATHS[model]]
        read = {key: value for key, value in result.items() if not key.startswith("@") and value != []}
        if "toolCalls" in read:
            read["toolCalls"] = [(c["callId"], c["toolName"], c["arguments"]) for c in read["toolCalls"]]
        assert read == meaning(self.relay.replies[0][1])
        return read

    def prompt(self) -> str:
        """What the server made of the last request."""
        status, slots = send("GET", f"{self.llama}/slots", {"Authorization": f"Bearer {KEY}"})
        assert status == 200, slots
        return str(slots[0]["prompt"])


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def meaning(reply: Any) -> dict[str, Any]:
    """A reply in either format, as the fields of a TextCompletion."""
    usage = reply["usage"]
    if "choices" in reply:
        [choice] = reply["choices"]
        text, calls = choice["message"]["content"], choice["message"].get("tool_calls", [])
        fields = {
            "text": [] if text is None else [text],
            "toolCalls": [(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in calls],
            "stopReason": choice["finish_reason"],
            "inputTokens": usage["prompt_tokens"],
            "cachedTokens": usage["prompt_tokens_details"]["cached_tokens"],
            "outputTokens": usage["completion_tokens"],
        }
    else:
        fields = {
            "text": [part["text"] for part in reply["content"] if part["type"] == "text"],
            "toolCalls": [
                (p["id"], p["name"], compact(p["input"])) for p in reply["content"] if p["type"] == "tool_use"
            ],
            "stopReason": reply["stop_reason"],
            "inputTokens": usage["input_tokens"],
            "cachedTokens": usage["cache_read_input_tokens"],
            "outputTokens": usage["output_tokens"],
        }
    return {key: value for key, value in fields.items() if value != []}


@pytest.fixture(scope="module")
def running(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Lab]:
    project = tmp_path_factory.mktemp("project")
    (project / "model").mkdir()
    agents = (AGENT.format(name=model.split(":")[1], model=model) for model in PATHS)
    (project / "model/agents.ttl").write_text(MODEL + "".join(agents))
    (project / "ontact.toml").write_text(
        "[project]\nnamespace = 'urn:check:'\n[access]\ndefault_policy = [{ roles = ['staff'] }]"
    )
    [port] = free_ports(1)
    server = [os.environ["CHECK_LLAMA_SERVER"], "--model", os.environ["CHECK_LLAMA_MODEL"], "--api-key", KEY]
    server += ["--chat-template-file", str(Path(__file__).with_name("tools.jinja")), "--port", str(port)]
    server += ["--host", "127.0.0.1", "--offline", "--no-webui"]
    server += ["--threads", "1", "--parallel", "1", "--ctx-size", "8192", "--temp", "0"]
    lab = Lab(f"http://127.0.0.1:{port}")
    with process(server, {"LLAMA_SERVER_SLOTS_DEBUG": "1", "OMP_NUM_THREADS": "1"}, port), mock(lab.forward) as relay:
        for _ in range(300):
            if send("GET", f"{lab.llama}/health", {})[0] == 200:
                break
            time.sleep(0.2)
        env = environment(
            {"anthropic": relay.url, "openai": relay.url}, {"anthropic-api-key": KEY, "openai-api-key": KEY}
        )
        with embedded(project, project / ".ontact", env) as host:
            lab.relay, lab.caller = relay, host.caller("ana", "staff")
            yield lab


@pytest.fixture
def lab(running: Lab) -> Lab:
    running.relay.clear()
    running.overrides.clear()
    return running


@pytest.mark.parametrize("model", PATHS)
def test_a_question_is_answered(lab: Lab, model: str) -> None:
    question = {"role": "user", "text": "What is the capital of France?"}
    reply = lab.complete(model, {"system": "Be brief.", "messages": [question]})
    assert "Paris" in reply["text"][0]
    assert "Be brief." in lab.prompt()


@pytest.mark.parametrize("model", PATHS)
def test_a_reply_stops_at_max_tokens(lab: Lab, model: str) -> None:
    reply = lab.complete(model, {"messages": [{"role": "user", "text": "Tell a long story."}], "maxTokens": 4})
    assert (reply["outputTokens"], reply["stopReason"] in ("max_tokens", "length")) == (4, True)


@pytest.mark.parametrize("model", PATHS)
def test_tools_a_past_call_and_its_result_reach_the_prompt(lab: Lab, model: str) -> None:
    lab.complete(model, {"tools": [WEATHER], "messages": HISTORY})
    prompt = lab.prompt()
    parts = [
        "The sky over a city.",
        "at home?",
        '{"name": "weather", "arguments": {"city": "Oslo"}}',
        "tool\nSleet, -3 °C",
    ]
    places = [prompt.index(part) for part in parts]
    assert places == sorted(places), prompt


@pytest.mark.parametrize("model", PATHS)
def test_a_call_that_the_model_makes_is_read(lab: Lab, model: str) -> None:
    """The model was never taught to call tools, but it copies a pattern."""
    reply = lab.complete(model, {"tools": [WEATHER], "messages": [*HISTORY, *HISTORY, HISTORY[0]], "maxTokens": 48})
    assert "toolCalls" in reply, reply
    _, name, arguments = reply["toolCalls"][0]
    assert (name, list(json.loads(arguments))) == ("weather", ["city"])


@pytest.mark.parametrize("model", PATHS)
def test_no_request_of_an_agent_is_refused(lab: Lab, model: str) -> None:
    lab.overrides["max_tokens" if model.startswith("claude") else "max_completion_tokens"] = 16
    _, run = lab.caller.request("POST", f"/v1/actions/:{model.split(':')[1]}/invoke", {})
    run = lab.caller.follow(run, until="failed")
    assert "iterations" in run["error"]["message"], run
    assert [status for status, _ in lab.relay.replies] == [200, 200]
    first, second = (sent.json for sent in lab.relay.requests)
    assert len(second["messages"]) > len(first["messages"])
    assert '"finish"' in lab.prompt()


@pytest.mark.parametrize("path", PATHS.values())
def test_the_server_does_refuse_a_wrong_request(lab: Lab, path: str) -> None:
    good = {"max_tokens": 1, "messages": [{"role": "user", "content": "Hello"}]}
    for key, body in ("wrong", good), (KEY, {"max_tokens": 1}):
        assert send("POST", lab.llama + path, {"Authorization": f"Bearer {key}"}, json.dumps(body).encode())[0] >= 400
