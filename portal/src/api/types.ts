import type { components } from "./schema";

export type { Scalar } from "./json";

type Schemas = components["schemas"];

export type Activities = Schemas["Activities"];
export type Activity = Schemas["Activity"];
export type ActivityStatus = Schemas["ActivityStatus"];
export type Attention = Schemas["Attention"];
export type Chart = Schemas["Chart"];
export type Closed = Schemas["Closed"];
export type Deployed = Schemas["Deployed"];
export type Edge = Schemas["Edge"];
export type Erased = Schemas["Erased"];
export type Filter = Schemas["Filter"];
export type Found = Schemas["Found"];
export type Hit = Schemas["Hit"];
export type Instance = Schemas["Instance"];
export type Maintained = Schemas["Maintained"];
export type Matches = Schemas["Matches"];
export type Note = Schemas["Note"];
export type Notes = Schemas["Notes"];
export type Operator = Schemas["Operator"];
export type Pivot = Schemas["Pivot"];
export type Pivoted = Schemas["Pivoted"];
export type Previewed = Schemas["Previewed"];
export type Problem = Schemas["Problem"];
export type ProcessMap = Schemas["ProcessMap"];
export type Receipt = Schemas["Receipt"];
export type RecordedEvent = Schemas["RecordedEvent"];
export type Reference = Schemas["Reference"];
export type Reject = Schemas["Reject"];
export type Rejects = Schemas["Rejects"];
export type Saved = Schemas["Saved"];
export type SavedList = Schemas["SavedList"];
export type Saving = Schemas["Saving"];
export type Scope = Schemas["Scope"];
export type Search = Schemas["Search"];
export type SignedIn = Schemas["SignedIn"];
export type Standing = Schemas["Standing"];
export type Status = Schemas["Status"];
export type Table = Schemas["Table"];
export type TableFormat = Schemas["TableFormat"];
export type Versions = Schemas["Versions"];
export type ViewActivity = Schemas["ViewActivity"];
export type Views = Schemas["Views"];

export type Members = NonNullable<Scope["slices"]>;
