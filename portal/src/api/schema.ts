// Written by `npm run types`.

import type { Scalar } from "./json";
export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    /** @enum {string} */
    Action: "deploy" | "grant" | "replay" | "discard" | "close" | "erase" | "read-body" | "alert" | "sign-in";
    Activities: {
      activities: components["schemas"]["Activity"][];
    };
    Activity: {
      built_in: boolean;
      description: string;
      former_names: string[];
      items: components["schemas"]["Item"][];
      name: string;
      zone?: string | null;
    };
    ActivityStatus: components["schemas"]["Counts"] & {
      /** Format: int64 */
      archive_bytes: number;
      archive_folder: string;
      name: string;
      reworking: boolean;
    };
    Address: string | components["schemas"]["Secret"];
    Alert: {
      deployed: boolean;
      enabled: boolean;
      kind: components["schemas"]["AlertKind"];
      last_fired_at?: string | null;
      may_change: boolean;
      name: string;
      /** Format: int64 */
      number: number;
      owners: string[];
      problem?: string | null;
      public: boolean;
      raised: boolean;
      rule: components["schemas"]["AlertRule"];
      subscribed: boolean;
      subscribers: string[];
      summary: string;
      /** Format: int64 */
      unacknowledged: number;
    };
    /** @enum {string} */
    AlertKind: "match" | "overdue" | "measure" | "expect" | "silent" | "backlog" | "rejects";
    AlertRule: {
      /**
       * Format: double
       * @default null
       */
      above?: number | null;
      /** @default null */
      activity?: string | null;
      /** @default null */
      at_most_every?: string | null;
      /**
       * Format: int64
       * @default null
       */
      backlog_above?: number | null;
      /**
       * Format: double
       * @default null
       */
      below?: number | null;
      /** @default null */
      enabled?: boolean | null;
      /** @default null */
      expect?: components["schemas"]["Expect"] | null;
      /** @default null */
      filter?: components["schemas"]["Filter"] | null;
      /** @default null */
      ignore_older_than?: string | null;
      /** @default null */
      measure?: string | null;
      /** @default  */
      message?: string;
      /** @default [] */
      notify?: string[];
      /** @default null */
      overdue?: components["schemas"]["Overdue"] | null;
      /** @default medium */
      priority?: components["schemas"]["Priority"];
      /** @default false */
      rejects?: boolean;
      /** @default null */
      silent?: components["schemas"]["Silent"] | null;
      /** @default {} */
      slice?: {
        [key: string]: components["schemas"]["Scalar"];
      };
      /** @default null */
      time?: string | null;
      /** @default null */
      view?: string | null;
      /** @default null */
      when?: string | null;
      /** @default null */
      window?: string | null;
      /** @default null */
      zone?: string | null;
    };
    AlertTrial: {
      /** Format: int32 */
      days?: number | null;
      rule: components["schemas"]["AlertRule"];
    };
    AlertTried: {
      caveat?: string | null;
      /** Format: int64 */
      count: number;
      from: string;
      instances: components["schemas"]["NoticedInstance"][];
      readings: components["schemas"]["Reading"][];
      summary: string;
      to: string;
    };
    Alerts: {
      alerts: components["schemas"]["Alert"][];
    };
    Attempt: {
      at: string;
      error?: string | null;
    };
    Attention: {
      instances: components["schemas"]["Standing"][];
      next_offset?: number | null;
    };
    Audit: {
      entries: components["schemas"]["AuditEntry"][];
      /** Format: int64 */
      next?: number | null;
    };
    AuditEntry: {
      action: components["schemas"]["Action"];
      address: string;
      at: string;
      /** Format: int64 */
      number: number;
      outcome: string;
      what: string;
      who: string;
    };
    Backfill: {
      /** @default false */
      dry_run?: boolean;
      /** @default null */
      from?: string | null;
      /** @default null */
      to?: string | null;
    };
    Backfilled: {
      /** Format: int64 */
      events: number;
      /** Format: int64 */
      matched: number;
      /** Format: int64 */
      rejected: number;
      /** Format: int64 */
      without_body: number;
      /** Format: int64 */
      without_property: number;
    };
    BodyFacts: {
      /** Format: int64 */
      bytes: number;
      sha256: string;
    };
    Channel: {
      /** @default starttls */
      encryption?: components["schemas"]["Encryption"];
      /** @default null */
      folder?: string | null;
      /** @default null */
      from?: string | null;
      /** @default null */
      password?: components["schemas"]["Secret"] | null;
      /** @default null */
      secret?: components["schemas"]["Secret"] | null;
      /** @default json */
      shape?: components["schemas"]["Shape"];
      /** @default null */
      smtp?: string | null;
      /** @default [] */
      to?: string[];
      /** @default null */
      user?: string | null;
      /** @default null */
      webhook?: components["schemas"]["Address"] | null;
    };
    Channels: {
      channels: components["schemas"]["ListedChannel"][];
    };
    /** @enum {string} */
    Chart: "bars" | "stacked" | "lines" | "table";
    Close: {
      dry_run?: boolean;
      idle_for?: string | null;
      ids?: string[];
      orphans?: boolean;
      reason?: string | null;
    };
    Closed: {
      /** Format: int64 */
      closed: number;
      ids: string[];
    };
    Column: {
      name: string;
      type: string;
    };
    Conflict: {
      kind: string;
      message: string;
      remedy: string;
    };
    Convert: {
      files: components["schemas"]["Upload"][];
    };
    Converted: {
      files: components["schemas"]["File"][];
      notes: string[];
    };
    Correction: {
      /** Format: int64 */
      id: number;
      text?: string | null;
    };
    Counts: {
      /** Format: int64 */
      active: number;
      /** Format: int64 */
      archived: number;
      /** Format: int64 */
      completed: number;
      /** Format: int64 */
      conflicts: number;
      /** Format: int64 */
      events: number;
      /** Format: int64 */
      orphans: number;
    };
    CreatedFeed: {
      about: components["schemas"]["Feed"];
      url: string;
    };
    CreatedToken: {
      about: components["schemas"]["Token"];
      token: string;
    };
    Delivery: {
      /** Format: int32 */
      attempt_count: number;
      attempts: components["schemas"]["Attempt"][];
      channel: string;
      next_at?: string | null;
      state: components["schemas"]["DeliveryState"];
      subscriber?: string | null;
    };
    /** @enum {string} */
    DeliveryState: "pending" | "delivered" | "failed";
    Deploy: {
      dry_run?: boolean;
      files: components["schemas"]["File"][];
    };
    Deployed: {
      changes: string[];
      notes: string[];
      /** Format: int64 */
      version: number;
    };
    Dimension: {
      levels: string[];
      name: string;
      type: string;
    };
    /** @enum {string} */
    Direction: "in" | "out";
    Discard: {
      ids: number[];
    };
    Discarded: {
      /** Format: int64 */
      discarded: number;
    };
    Dispatch: {
      alert: string;
      at: string;
      /** Format: int64 */
      count: number;
      id: string;
      instances: components["schemas"]["NoticedInstance"][];
      message: string;
      priority: components["schemas"]["Priority"];
      state: components["schemas"]["NoticeState"];
      text: string;
      url: string;
    };
    Edge: {
      /** Format: int64 */
      count: number;
      from: string;
      /** Format: double */
      mean_seconds: number;
      /** Format: double */
      median_seconds: number;
      /** Format: double */
      p95_seconds: number;
      to: string;
    };
    Enabling: {
      enabled: boolean;
    };
    /** @enum {string} */
    Encryption: "starttls" | "tls" | "none";
    Erase: {
      at?: string | null;
      dry_run?: boolean;
      id: string;
    };
    Erased: {
      /** Format: int64 */
      events: number;
      ids: string[];
      /** Format: int64 */
      other_rejects: number;
      /** Format: int64 */
      rejects: number;
      /** Format: int64 */
      service_instances: number;
      shared_service_instances: string[];
    };
    Event: {
      activity: string;
      at?: string | null;
      begin?: boolean;
      continue?: string[];
      data?: {
        [key: string]: components["schemas"]["Scalar"];
      };
      end?: boolean;
      id: string;
      milestone?: string | null;
      /** Format: int32 */
      occurrence?: number | null;
      references?: components["schemas"]["Reference"][];
      related?: components["schemas"]["InstanceName"][];
      /** Format: int64 */
      seq?: number | null;
      source?: string | null;
      underway?: boolean;
    };
    Expect: {
      /** Format: int64 */
      at_least: number;
      by: string;
      calendar?: string | null;
      days?: string | null;
      milestone?: string | null;
      since?: string | null;
    };
    Failure: {
      at: string;
      error: string;
      instance: string;
      message?: string | null;
      service: string;
    };
    Feed: {
      created_at: string;
      expires_at?: string | null;
      maker: string;
      name: string;
      /** Format: int64 */
      number: number;
      query: components["schemas"]["FeedQuery"];
      works: boolean;
    };
    FeedQuery: {
      /** @default null */
      activity?: string | null;
      /** @default null */
      pivot?: components["schemas"]["Pivot"] | null;
      /** @default null */
      search?: components["schemas"]["Search"] | null;
      /** @default null */
      sql?: string | null;
      /** @default null */
      view?: string | null;
    };
    Feeds: {
      feeds: components["schemas"]["Feed"][];
    };
    File: {
      name: string;
      text: string;
    };
    FileError: {
      file: string;
      length: number;
      /** Format: int64 */
      line: number;
      message: string;
      offset: number;
      remedy: string;
    };
    Filter: {
      all?: components["schemas"]["Filter"][] | null;
      any?: components["schemas"]["Filter"][] | null;
      field?: string | null;
      not?: components["schemas"]["Filter"] | null;
      op?: components["schemas"]["Operator"] | null;
      sql?: string | null;
      value?: components["schemas"]["Scalar"] | null;
    };
    Flow: {
      instances: components["schemas"]["LinkedInstance"][];
      next_offset?: number | null;
      services: components["schemas"]["FlowService"][];
    };
    FlowService: {
      before_parent: boolean;
      ended_at?: string | null;
      error?: string | null;
      in: string[];
      /** Format: int64 */
      in_count: number;
      instance: string;
      kind?: components["schemas"]["ServiceKind"] | null;
      out: string[];
      /** Format: int64 */
      out_count: number;
      /** Format: int64 */
      record_count: number;
      records: components["schemas"]["TrackedRecord"][];
      service: string;
      started_at: string;
      state: components["schemas"]["ServiceState"];
      trace?: string | null;
      type?: string | null;
    };
    Found: {
      /** Format: int64 */
      backlog: number;
      hits: components["schemas"]["Hit"][];
      more: boolean;
      not_searched?: string | null;
      now: string;
    };
    Group: {
      attributes?: {
        [key: string]: string[];
      };
      name: string;
      provider_groups?: string[];
      rights?: components["schemas"]["Rights"];
    };
    Groups: {
      groups: components["schemas"]["Group"][];
    };
    Hit: components["schemas"]["Standing"] & {
      exact: boolean;
      matched: string;
      value: string;
    };
    Instance: components["schemas"]["Standing"] & components["schemas"]["Story"];
    InstanceMessage: {
      at: string;
      failures: components["schemas"]["Failure"][];
      id: string;
      milestone?: string | null;
      more_services: boolean;
      record?: components["schemas"]["TrackedRecord"] | null;
      /** Format: int64 */
      services: number;
    };
    InstanceMessages: {
      messages: components["schemas"]["InstanceMessage"][];
      next_offset?: number | null;
      /** Format: int64 */
      total: number;
    };
    InstanceName: {
      activity: string;
      id: string;
    };
    /** @enum {string} */
    InstanceStatus: "active" | "completed" | "orphan";
    Item: {
      former_names: string[];
      key: boolean;
      name: string;
      type: string;
    };
    LinkedInstance: {
      activity: string;
      first_at: string;
      id: string;
      status: components["schemas"]["InstanceStatus"];
    };
    ListedChannel: {
      kind: string;
      name: string;
      settings?: components["schemas"]["Channel"] | null;
      /** Format: int64 */
      waiting: number;
    };
    Maintained: {
      /** Format: int64 */
      archived: number;
      /** Format: int64 */
      purged: number;
    };
    Matches: {
      columns: components["schemas"]["Column"][];
      next?: string | null;
      now: string;
      rows: components["schemas"]["Scalar"][][];
      /** Format: int64 */
      total?: number | null;
    };
    Me: {
      attributes: {
        [key: string]: string[];
      };
      email?: string | null;
      has_password: boolean;
      is_user: boolean;
      name: string;
      rights: components["schemas"]["Rights"];
    };
    Measure: {
      formula: string;
      name: string;
      unit?: string | null;
    };
    MeasureNote: {
      name: string;
      /** Format: int64 */
      omitted_open?: number | null;
      /** Format: double */
      relative_error?: number | null;
      unit?: string | null;
    };
    Message: {
      at?: string | null;
      body?: string | null;
      body_base64?: string | null;
      direction?: components["schemas"]["Direction"] | null;
      error?: string | null;
      instance: string;
      kind?: components["schemas"]["ServiceKind"] | null;
      message?: string | null;
      properties?: {
        [key: string]: components["schemas"]["Scalar"];
      };
      /** Format: int64 */
      seq?: number | null;
      service: string;
      stage?: string | null;
      type?: string | null;
    };
    MessageMatches: {
      next?: string | null;
      not_searched?: string | null;
      records: components["schemas"]["TrackedRecord"][];
    };
    MessageSearch: {
      /** @default null */
      after?: string | null;
      /** @default null */
      direction?: components["schemas"]["Direction"] | null;
      /** @default null */
      from?: string | null;
      /** @default null */
      limit?: number | null;
      /** @default {} */
      properties?: {
        [key: string]: components["schemas"]["Scalar"];
      };
      /** @default null */
      service?: string | null;
      /** @default null */
      state?: components["schemas"]["ServiceState"] | null;
      /** @default null */
      text?: string | null;
      /** @default null */
      to?: string | null;
      /** @default null */
      type?: string | null;
    };
    MissedDeadline: {
      alert: string;
      /** Format: int64 */
      alert_number: number;
      instances: components["schemas"]["OverdueInstance"][];
      rule: components["schemas"]["Overdue"];
      /** Format: int64 */
      total: number;
      view?: string | null;
    };
    Naming: {
      name: string;
    };
    NewAlert: {
      name: string;
      owners?: string[] | null;
      public?: boolean;
      rule: components["schemas"]["AlertRule"];
    };
    NewFeed: {
      expires_in?: string | null;
      name: string;
      query: components["schemas"]["FeedQuery"];
    };
    NewNote: {
      activity: string;
      at?: string | null;
      author?: string;
      id: string;
      text: string;
    };
    NewToken: {
      /** @default {} */
      attributes?: {
        [key: string]: string[];
      };
      /** @default null */
      expires_in?: string | null;
      /** @default null */
      name?: string | null;
      /** @default null */
      rights?: components["schemas"]["Rights"] | null;
    };
    Note: {
      activity: string;
      author: string;
      first_at: string;
      id: string;
      /** Format: int64 */
      number: number;
      resolved_at?: string | null;
      text: string;
      written_at: string;
    };
    Notes: {
      notes: components["schemas"]["Note"][];
      /** Format: int64 */
      total: number;
    };
    Notice: {
      acknowledged_at?: string | null;
      acknowledged_by?: string | null;
      alert: string;
      /** Format: int64 */
      alert_number: number;
      at: string;
      /** Format: int64 */
      count: number;
      deliveries: components["schemas"]["Delivery"][];
      instances: components["schemas"]["NoticedInstance"][];
      kind: components["schemas"]["AlertKind"];
      message: string;
      /** Format: int64 */
      number: number;
      priority: components["schemas"]["Priority"];
      state: components["schemas"]["NoticeState"];
      text: string;
      view?: string | null;
    };
    /** @enum {string} */
    NoticeState: "fired" | "resolved";
    NoticedInstance: {
      activity: string;
      at: string;
      id: string;
    };
    Notices: {
      /** Format: int64 */
      next?: number | null;
      notices: components["schemas"]["Notice"][];
      /** Format: int64 */
      total: number;
    };
    /** @enum {string} */
    Operator:
      | "="
      | "!="
      | "<"
      | "<="
      | ">"
      | ">="
      | "in"
      | "contains"
      | "not-contains"
      | "starts-with"
      | "ends-with"
      | "in-last"
      | "before-last"
      | "empty"
      | "not-empty";
    OtherRun: {
      at: string;
      id: string;
      status: components["schemas"]["InstanceStatus"];
    };
    Outline: {
      language: string;
      more: boolean;
      namespaces: {
        [key: string]: string;
      };
      nodes: components["schemas"]["OutlineNode"][];
      root?: string | null;
    };
    OutlineNode: {
      depth: number;
      each?: string | null;
      name: string;
      path: string;
      relative?: string | null;
      value?: string | null;
    };
    Overdue: {
      calendar?: string | null;
      from: string;
      to: string;
      unless?: string[];
      within: string;
    };
    OverdueInstance: components["schemas"]["NoticedInstance"] & {
      due_at: string;
    };
    OverdueList: {
      deadlines: components["schemas"]["MissedDeadline"][];
      now: string;
    };
    PassedStep: {
      at: string;
      name: string;
    };
    PasswordChange: {
      new: string;
      old: string;
    };
    Path: {
      /** Format: int64 */
      active: number;
      /** Format: int64 */
      count: number;
      steps: string[];
    };
    Pivot: {
      /** @default [] */
      across?: string[];
      /** @default null */
      activity?: string | null;
      /** @default [] */
      dimensions?: string[];
      /** @default false */
      exact?: boolean;
      /** @default json */
      format?: components["schemas"]["TableFormat"];
      /** @default [] */
      measures?: string[];
      /**
       * @default {
       *       "filter": null,
       *       "now": null,
       *       "slices": {},
       *       "window": null,
       *       "zone": null
       *     }
       */
      scope?: components["schemas"]["Scope"];
      /** @default false */
      subtotals?: boolean;
    };
    Pivoted: {
      across: number;
      across_order: number[];
      columns: components["schemas"]["Column"][];
      /** Format: int64 */
      instances: number;
      measures: components["schemas"]["MeasureNote"][];
      now: string;
      /** Format: int64 */
      orphans: number;
      rows: components["schemas"]["Scalar"][][];
    };
    Preview: {
      activity?: string | null;
      files: components["schemas"]["File"][];
      pivot?: components["schemas"]["Pivot"] | null;
      search?: components["schemas"]["Search"] | null;
      view?: string | null;
    };
    Previewed: {
      changes: string[];
      matches?: components["schemas"]["Matches"] | null;
      pivot?: components["schemas"]["Pivoted"] | null;
      shown?: components["schemas"]["ViewActivity"] | null;
    };
    /** @enum {string} */
    Priority: "low" | "medium" | "high";
    Problem: {
      detail: string;
      errors?: components["schemas"]["FileError"][];
      /** Format: int32 */
      status: number;
      title: string;
    };
    ProcessMap: {
      edges: components["schemas"]["Edge"][];
      /** Format: int64 */
      instances: number;
      now: string;
      /** Format: int64 */
      orphans: number;
      /** Format: int64 */
      path_count: number;
      paths: components["schemas"]["Path"][];
      /** Format: double */
      relative_error?: number | null;
      steps: components["schemas"]["Step"][];
      waiting: components["schemas"]["Waiting"][];
    };
    ProviderReply: {
      code: string;
      state: string;
    };
    ProviderStart: {
      secret: string;
      url: string;
    };
    Reading: {
      at: string;
      fires: boolean;
      /** Format: double */
      value?: number | null;
    };
    Receipt: {
      /** Format: int64 */
      accepted: number;
      rejected: components["schemas"]["Rejection"][];
      unmapped?: components["schemas"]["Unmapped"][];
    };
    RecordedEvent: {
      at: string;
      begin: boolean;
      continue: string[];
      corrections?: components["schemas"]["RecordedEvent"][];
      data: {
        [key: string]: components["schemas"]["Scalar"];
      };
      end: boolean;
      id: string;
      milestone?: string | null;
      received_at: string;
      references: components["schemas"]["Reference"][];
      related: components["schemas"]["InstanceName"][];
      /** Format: int64 */
      seq?: number | null;
      source?: string | null;
      underway: boolean;
    };
    Reference: {
      body?: string | null;
      name: string;
      type: string;
      value: string;
    };
    Reject: {
      error: string;
      /** Format: int64 */
      id: number;
      is_message: boolean;
      received_at: string;
      text: string;
    };
    Rejection: {
      error: string;
      /** Format: int64 */
      index: number;
      /** Format: int64 */
      line: number;
      /** Format: int64 */
      reject: number;
    };
    Rejects: {
      /** Format: int64 */
      next?: number | null;
      rejects: components["schemas"]["Reject"][];
      /** Format: int64 */
      total: number;
    };
    Related: {
      activity: string;
      first_at?: string | null;
      id: string;
      status?: components["schemas"]["InstanceStatus"] | null;
    };
    Replay: {
      rejects: components["schemas"]["Correction"][];
    };
    Retire: {
      source: string;
    };
    Rights: {
      /** @default false */
      admin?: boolean;
      /** @default false */
      bodies?: boolean;
      /** @default false */
      designer?: boolean;
      /** @default false */
      operator?: boolean;
      /** @default [] */
      views?: string[];
      /** @default [] */
      write?: string[];
    };
    Rollback: {
      dry_run?: boolean;
      /** Format: int64 */
      version: number;
    };
    Sample: {
      /** @default null */
      body?: string | null;
      /** @default null */
      body_base64?: string | null;
      /** @default [] */
      files?: components["schemas"]["File"][];
    };
    Saved: {
      content: components["schemas"]["Saving"];
      /** Format: int64 */
      number: number;
      saved_at?: string | null;
      shared: boolean;
    };
    SavedList: {
      saved: components["schemas"]["Saved"][];
    };
    Saving: {
      activity: string;
      chart?: components["schemas"]["Chart"];
      name: string;
      pivot?: components["schemas"]["Pivot"] | null;
      search?: components["schemas"]["Search"] | null;
      view?: string | null;
    };
    /** Scalar */
    Scalar: Scalar;
    Scope: {
      filter?: components["schemas"]["Filter"] | null;
      now?: string | null;
      slices?: {
        [key: string]: components["schemas"]["Scalar"];
      };
      window?: string | null;
      zone?: string | null;
    };
    Search: {
      /** @default null */
      activity?: string | null;
      /** @default null */
      after?: string | null;
      /** @default null */
      cell?: {
        [key: string]: components["schemas"]["Scalar"];
      } | null;
      /** @default [] */
      columns?: string[];
      /** @default json */
      format?: components["schemas"]["TableFormat"];
      /** @default null */
      limit?: number | null;
      /** @default null */
      offset?: number | null;
      /**
       * @default {
       *       "filter": null,
       *       "now": null,
       *       "slices": {},
       *       "window": null,
       *       "zone": null
       *     }
       */
      scope?: components["schemas"]["Scope"];
      /** @default [] */
      sort?: string[];
    };
    Secret:
      | {
          env: string;
        }
      | {
          file: string;
        };
    /** @enum {string} */
    ServiceKind: "receive" | "process" | "send";
    /** @enum {string} */
    ServiceState: "active" | "completed" | "failed";
    /** @enum {string} */
    Shape: "json" | "slack" | "teams";
    SignIn: {
      provider?: components["schemas"]["ProviderReply"] | null;
      secret: string;
      user?: string | null;
    };
    SignInCode: {
      code: string;
      expires_at: string;
    };
    SignInWays: {
      provider?: string | null;
    };
    SignedIn: {
      expires_at: string;
      proof: string;
    };
    Silent: {
      /** @default null */
      for?: string | null;
      /** @default null */
      source?: string | null;
    };
    Source: {
      /** Format: int64 */
      corrections: number;
      /** Format: int64 */
      events: number;
      last_event_at: string;
      last_received_at: string;
      name: string;
      /** Format: int64 */
      resends: number;
      retired: boolean;
      silent: boolean;
    };
    Sql: {
      format?: components["schemas"]["TableFormat"];
      /** Format: int32 */
      limit?: number | null;
      sql: string;
    };
    Standing: {
      activity: string;
      archived: boolean;
      conflicts: components["schemas"]["Conflict"][];
      error?: string | null;
      /** Format: int64 */
      event_count: number;
      first_at: string;
      id: string;
      lacks: string[];
      last_at: string;
      last_milestone?: string | null;
      status: components["schemas"]["InstanceStatus"];
      waiting_for: string[];
    };
    Status: components["schemas"]["Counts"] & {
      activities: components["schemas"]["ActivityStatus"][];
      /** Format: int64 */
      backlog: number;
      /** Format: int64 */
      definitions_version: number;
      faults: string[];
      now: string;
      /** Format: int64 */
      rejected: number;
      sources: components["schemas"]["Source"][];
      storage: components["schemas"]["Storage"];
      throughput: components["schemas"]["Throughput"];
      upkeep: components["schemas"]["Upkeep"];
      version: string;
    };
    Step: {
      /** Format: int64 */
      count: number;
      /** Format: int64 */
      ends: number;
      /** Format: int64 */
      instances: number;
      name: string;
      /** Format: int64 */
      starts: number;
    };
    Storage: {
      /** Format: int64 */
      archive: number;
      /** Format: int64 */
      journal: number;
      /** Format: int64 */
      segments: number;
      /** Format: int64 */
      store: number;
    };
    Story: {
      data: {
        [key: string]: components["schemas"]["Scalar"];
      };
      events: components["schemas"]["RecordedEvent"][];
      milestones: string[];
      more_related: boolean;
      next_offset?: number | null;
      other_runs: components["schemas"]["OtherRun"][];
      references: components["schemas"]["Reference"][];
      related: components["schemas"]["Related"][];
      steps: components["schemas"]["PassedStep"][];
      tokens: string[];
    };
    Subscribing: {
      channel?: string | null;
      subscribed: boolean;
      user?: string | null;
    };
    Table: {
      columns: components["schemas"]["Column"][];
      rows: components["schemas"]["Scalar"][][];
    };
    /** @enum {string} */
    TableFormat: "json" | "csv" | "raw-csv" | "parquet" | "xlsx";
    Throughput: {
      events: number[];
      from: string;
      /** Format: int64 */
      step_seconds: number;
    };
    Token: {
      attributes: {
        [key: string]: string[];
      };
      created_at: string;
      expires_at?: string | null;
      name: string;
      /** Format: int64 */
      number: number;
      rights?: components["schemas"]["Rights"] | null;
      user?: string | null;
    };
    Tokens: {
      tokens: components["schemas"]["Token"][];
    };
    TrackedRecord: {
      at: string;
      body?: components["schemas"]["BodyFacts"] | null;
      body_withheld?: string | null;
      direction?: components["schemas"]["Direction"] | null;
      error?: string | null;
      instance: string;
      message?: string | null;
      properties: {
        [key: string]: components["schemas"]["Scalar"];
      };
      service: string;
      stage?: string | null;
      state: components["schemas"]["ServiceState"];
      type?: string | null;
    };
    TrackedRecords: {
      next_offset?: number | null;
      records: components["schemas"]["TrackedRecord"][];
      /** Format: int64 */
      total: number;
    };
    Trial: {
      /** @default [] */
      files?: components["schemas"]["File"][];
      /** @default null */
      message?: string | null;
      /** @default null */
      profile?: string | null;
      /** @default null */
      sample?: components["schemas"]["Message"] | null;
    };
    Tried: {
      profiles: components["schemas"]["TriedProfile"][];
    };
    TriedProfile: {
      errors: string[];
      /** Format: int64 */
      event_count: number;
      events: components["schemas"]["Event"][];
      mismatch?: string | null;
      name: string;
    };
    Unmapped: {
      error: string;
      /** Format: int64 */
      index: number;
      /** Format: int64 */
      line: number;
    };
    Upkeep: {
      last: components["schemas"]["Maintained"];
      last_at?: string | null;
      next_at: string;
      running: boolean;
    };
    Upload: {
      base64: string;
      name: string;
    };
    User: {
      attributes: {
        [key: string]: string[];
      };
      disabled: boolean;
      email?: string | null;
      from_provider: boolean;
      groups: string[];
      has_password: boolean;
      mapped_groups: string[];
      name: string;
      rights: components["schemas"]["Rights"];
    };
    UserChange: {
      attributes?: {
        [key: string]: string[];
      } | null;
      disabled?: boolean | null;
      email?: string | null;
      groups?: string[] | null;
      name: string;
      password?: string | null;
      rights?: components["schemas"]["Rights"] | null;
    };
    Users: {
      users: components["schemas"]["User"][];
    };
    Version: {
      changes: string[];
      deployed_at: string;
      origin: string;
      /** Format: int64 */
      version: number;
    };
    Versions: {
      versions: components["schemas"]["Version"][];
    };
    View: {
      activities: components["schemas"]["ViewActivity"][];
      description: string;
      name: string;
      zone: string;
    };
    ViewActivity: {
      columns: components["schemas"]["Column"][];
      dimensions: components["schemas"]["Dimension"][];
      measures: components["schemas"]["Measure"][];
      name: string;
      units: {
        [key: string]: string;
      };
    };
    Views: {
      views: components["schemas"]["View"][];
    };
    Waiting: {
      /** Format: int64 */
      count: number;
      /** Format: double */
      longest_seconds: number;
      /** Format: double */
      mean_seconds: number;
      step?: string | null;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
