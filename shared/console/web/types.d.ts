// The API's answers, as far as the console reads them, and what its pages are made of.

type Child = Node | string | number | null | undefined | false | Child[];
type Tone = "good" | "bad" | "warn" | "busy" | "plain";
type Fields = Record<string, unknown>;

interface Visit {
  /** What follows the page's name in the address. */
  id: string;
  query: URLSearchParams;
  me: Me;
  /** Fires when the person has moved on. */
  signal: AbortSignal;
}
interface Page<T> {
  items: T[];
  next: string | null;
}
interface Violation {
  path: string;
  message: string;
}
interface Me {
  sub: string;
  name: string;
  roles: string[];
  project: string;
  has_model: boolean;
  may: Record<"read_graph" | "operate" | "ask" | "author", boolean>;
}

interface Schema {
  type?: string;
  format?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  "x-class"?: string;
}
interface Route {
  system?: string;
  operation_id?: string | null;
  method?: string;
  path?: string;
}
interface Step extends Route {
  name: string;
  compensation?: Route | null;
  pivot?: boolean;
  optional?: boolean;
  when?: string | null;
  paged?: boolean;
  await?: { event: string; timeout_seconds: number | null } | null;
}
interface Brief {
  name: string;
  kind: "query" | "mutation";
  label: string | null;
  description: string | null;
  subject: string | null;
  handler: string | null;
  approval: boolean;
}
interface Policy {
  action: string;
  rules: { roles: string[]; when: string | null }[];
  approval: boolean | string;
  approvers: string[];
}
interface Action extends Brief {
  subject_required: boolean;
  key: string | null;
  payload_schema: Schema;
  steps: Step[];
  max_targets: number;
  overloads: string | null;
  family: Brief[];
  policy: Policy[];
  target_fields: Record<string, Schema> | null;
  work: { calls?: string[]; assignees?: string[]; model?: string | null; max_iterations?: number; grants?: string[] };
}

interface Call extends Route {
  step: string;
  headers?: Fields;
  body?: unknown;
  pivot?: boolean;
  optional?: boolean;
  when?: string;
}
interface Target {
  subject: string | null;
  key: unknown;
  reason: string | null;
}
interface PlanTarget extends Target {
  allowed: boolean;
  calls: Call[];
  changes?: { property: string; before?: unknown; after: unknown }[];
}
interface Plan {
  id: string;
  action: string;
  requested_by: string;
  payload: Fields;
  ready: boolean;
  expires_at: string | null;
  needs_approval: boolean;
  irreversible?: boolean;
  allowed: number;
  denied: number;
  run: string | null;
  targets: PlanTarget[];
}
interface RunTarget extends Target {
  status: string;
}
interface Run {
  id: string;
  action: string;
  status: string;
  cached: boolean;
  healed: boolean;
  cancellable: boolean;
  results: unknown[];
  error: { message: string; diagnosis?: string } | null;
  tasks: { id: string }[];
  targets: RunTarget[];
  counts: Record<string, number>;
  requested_by: string;
  payload: Fields;
  plan?: string;
  started_at: string;
  ended_at: string | null;
  conversation?: string;
}
interface Happening {
  at: string;
  kind: string;
  by: string;
  subject: string | null;
  step: string | null;
  detail: string;
  depth: number;
  setback: "retry" | "failed" | "unknown" | null;
  tokens: { input?: number; output?: number } | null;
}
interface Task {
  id: string;
  kind: string;
  purpose: string;
  label: string;
  description: string | null;
  choices: string[];
  allow_multiple: boolean;
  fields: Schema | null;
  open: boolean;
  may_answer: boolean;
  why_not: string | null;
  run: string;
  may_see_run: boolean;
  plan: string | null;
  action: string;
  requested_by: string;
  subject: string | null;
  key: unknown;
  payload: Fields;
  calls: Call[];
  targets: PlanTarget[];
  changes: PlanTarget["changes"];
  irreversible: boolean;
  target_count: number;
  opened_at: string;
  expires_at: string | null;
  answer: { by: string | null; at: string; answer: unknown; reason: string | null } | null;
}

interface EntityClass {
  name: string;
  description: string | null;
  key: string[];
  fields: string[];
}
interface EntityRow {
  "@id": string;
  label: string;
  values: Record<string, unknown[]>;
}
interface Change {
  at: string;
  before: unknown[];
  after: unknown[];
  action: string | null;
  run: string | null;
  undo: boolean;
  by: string | null;
  agent: string | null;
  reason: string | null;
  approved_by: string[];
  decided_by: string[];
}
interface Property {
  name: string;
  count: number;
  values: unknown[];
  history: Change[];
}
interface GraphEntity {
  "@id": string;
  label: string;
  classes: string[];
  properties: Property[];
  more_actions: boolean;
  actions: { action: Brief; allowed: boolean | null; reason: string | null }[];
}

interface DryRun {
  action: string;
  allowed: number;
  denied: number;
  needs_approval: boolean;
  targets: PlanTarget[];
}
interface GoldenCommand {
  command: string;
  action: string;
}
interface Checked {
  command: string;
  error: string | null;
  dry_run: DryRun | null;
}
interface Build {
  command: string;
  by: string;
  running: boolean;
  progress: string[];
  error: string | null;
  report: { file: string | null; steps_without_undo: string[]; dry_run: DryRun } | null;
}

/** One task or several, as drawn. `close` says, in place, that one of them no longer waits. */
interface TaskCard {
  node: HTMLElement;
  close(id: string): unknown;
}

/** A part of a form. `read` gives `undefined` when it was left empty. */
interface Control {
  node: HTMLElement;
  read(): unknown;
}

interface JSON {
  rawJSON?(text: string): unknown;
}
