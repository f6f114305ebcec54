# From the benchmarks' lines to a table. A ratio whose sides weren't both measured is left out.
def at($peer; $n): .[] | select(.peer == $peer and .connections == $n);
def bench($name): .[] | select(.bench == $name);
def against($peer; $n; f): (at("ontact"; $n) | f) / (at($peer; $n) | f);
def row($work; $must; $goal):
  (if $must == null then ""
   elif ($goal > $must and . >= $must) or ($goal < $must and . <= $must) then "reached"
   else "MISSED" end) as $verdict
  | "| \($work) | \(. * 1000 | round / 1000) | \($must // "") | \($goal // "") | \($verdict) |";

"| Work | Measured | Must reach | Goal | |",
"|---|---|---|---|---|",
(against("restate-rust"; 64; .per_second) | row("Saga throughput, against Restate"; 3; 5)),
(against("restate-rust"; 1; .p50_ms) | row("Saga median latency, against Restate"; 0.333; 0.2)),
(against("restate-rust"; 64; .rss_mb) | row("Memory under load, against Restate"; 0.333; 0.2)),
(1 / against("ontact-stored"; 64; .per_second) | row("Saga throughput on a full store, against an empty one"; 0.8; 0.95)),
(at("ontact-cached"; 64).per_second / at("stub"; 64).per_second | row("Cached Query, against the bare stub"; 0.25; 0.5)),
(bench("start") |
  (.read_ms / .node_read_ms | row("A function's start, against Node"; 0.2; 0.1)),
  ([.large_read_ms / .read_ms, .large_saga_ms / .saga_ms] | max | row("That start on a large ontology, against the sample"; 1.5; 1.1)),
  (.peak_mb | row("A function's peak memory, in MB"; 48; 32))),
(bench("check") | .check_ms / .parse_ms | row("`ontact check`, against parsing"; 5; 2)),
(([["dbos-node", "DBOS"], ["temporal-local", "Temporal"]][]) as [$peer, $name] |
  (against($peer; 64; .per_second) | row("Saga throughput, against \($name)"; null; null)),
  (against($peer; 1; .p50_ms) | row("Saga median latency, against \($name)"; null; null)),
  (against($peer; 64; .pss_mb) | row("Memory under load, against \($name)"; null; null)))
