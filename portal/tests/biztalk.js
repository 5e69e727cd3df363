// A BAM definition and a tracking profile, as BizTalk's tools write them.

const field = (source, orientation) =>
  `<PivotField><SourceName>${source}</SourceName><Orientation>${orientation}</Orientation></PivotField>`;

const escaped = (text) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);

export function definition({ view = "Desk", tile = "By town", unknown = "Oddity" } = {}) {
  const xml = `<?xml version="1.0" encoding="UTF-16"?>
<BAMDefinition xmlns="http://schemas.microsoft.com/BizTalkServer/2004/10/BAM">
  <Activity Name="Claim" ID="A">
    <Checkpoint Name="Filed" ID="C1" DataType="DATETIME"/>
    <Checkpoint Name="Paid" ID="C2" DataType="DATETIME"/>
    <Checkpoint Name="City" ID="C3" DataType="NVARCHAR" DataLength="50"/>
    <Checkpoint Name="Amount" ID="C4" DataType="FLOAT"/>
    <Checkpoint Name="_Policy" ID="C5" DataType="NVARCHAR" DataLength="50"/>
    <Index Name="Lookup"><CheckpointRef>C5</CheckpointRef><CheckpointRef>C3</CheckpointRef></Index>
  </Activity>
  <View Name="${escaped(view)}" ID="V">
    <ActivityView Name="Claims" ID="AV" ActivityRef="A">
      <Alias Name="Filed" ID="L1"><CheckpointRef>C1</CheckpointRef></Alias>
      <Alias Name="Settled" ID="L2"><CheckpointRef>C2</CheckpointRef></Alias>
      <Alias Name="Town" ID="L3"><CheckpointRef>C3</CheckpointRef></Alias>
      <Alias Name="Sum claimed" ID="L4"><CheckpointRef>C4</CheckpointRef></Alias>
      <Duration Name="Wait" ID="D" TimeResolution="Day"><FromAliasRef>L1</FromAliasRef><ToAliasRef>L2</ToAliasRef></Duration>
    </ActivityView>
  </View>
  <Cube Name="Claims" ID="Q" ActivityViewRef="AV">
    <Measure Name="Total" ID="M" AliasRef="L4" AggregationFunction="Sum"/>
    <DataDimension Name="Place" ID="D1"><LevelAliasRef>L3</LevelAliasRef></DataDimension>
    <NumericRangeDimension Name="Size" ID="D2" NumericAliasRef="L4">
      <Range Name="Small" From="0.5" To="1000"/><Range Name="Large" From="1000" To="9.5E+18"/>
    </NumericRangeDimension>
    <ProgressDimension Name="Progress" ID="D3">
      <ProgressStage Name="All" TimeStampAliasRef="L1">
        <ProgressStage Name="Open" TimeStampAliasRef="L1"/><ProgressStage Name="Done" TimeStampAliasRef="L2"/>
      </ProgressStage>
    </ProgressDimension>
    <GuessDimension Name="${escaped(unknown)}" ID="D4"/>
    <RealTimeAggregation Name="Live" ID="R"><MeasureRef>M</MeasureRef><DimensionRef>D1</DimensionRef></RealTimeAggregation>
  </Cube>
  <Extension><OWC><PivotTableView CubeRef="Q"><PivotTable>
    ${field("[Place].[Town]", "Row")}${field("[Measures].[Total]", "Data")}${field("[Measures].[_Count]", "Data")}
    <Label><Caption>${escaped(tile)}</Caption></Label>
  </PivotTable></PivotTableView></OWC></Extension>
</BAMDefinition>`;
  return { name: "claims.xml", mimeType: "text/xml", buffer: Buffer.from(`\uFEFF${xml}`, "utf16le") };
}

const FLOW = 'OrchestrationReference="Insurer.Flows.Settle"';

export const PROFILE = `<TrackingProfile Name="Claim">
  <Dimension Name="ActivityID" DataType="TraceID">
    <DataLevel Name="ClaimNo" SourceTypeSelected="Context Property"><Port Name="Claims In" Direction="Receive"/></DataLevel>
  </Dimension>
  <Dimension Name="City" DataType="NVARCHAR">
    <DataLevel Name="City" SourceTypeSelected="Messaging Payload" XPath="/*[local-name()='Claim']/*[local-name()='City']">
      <Port Name="Claims In" Direction="Receive"/>
    </DataLevel>
  </Dimension>
  <Dimension Name="Paid" DataType="DATETIME">
    <DataLevel Name="Pay out" SourceTypeSelected="Orchestration Shape" ShapeID="5ba9e" ${FLOW}/>
  </Dimension>
  <Dimension Name="Amount" DataType="FLOAT"/>
</TrackingProfile>`;

export const textFile = (name, text) => ({ name, mimeType: "text/xml", buffer: Buffer.from(text) });

export async function withConverted(server) {
  const uploads = [definition(), textFile("claims.btt", PROFILE)];
  const { files } = await server.call("/definitions/convert", {
    files: uploads.map(({ name, buffer }) => ({ name, base64: buffer.toString("base64") })),
  });
  await server.call("/definitions", { files });
}
