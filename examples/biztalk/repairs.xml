<?xml version="1.0" encoding="utf-8"?>
<BAMDefinition xmlns="http://schemas.microsoft.com/BizTalkServer/2004/10/BAM">
  <Activity Name="Repair" ID="repair">
    <Checkpoint Name="Booked" ID="booked" DataType="DATETIME"/>
    <Checkpoint Name="Fixed" ID="fixed" DataType="DATETIME"/>
    <Checkpoint Name="Scrapped" ID="scrapped" DataType="DATETIME"/>
    <Checkpoint Name="Town" ID="town" DataType="NVARCHAR" DataLength="50"/>
    <Checkpoint Name="Serial No" ID="serial" DataType="NVARCHAR" DataLength="20"/>
    <Checkpoint Name="Cost" ID="cost" DataType="FLOAT"/>
    <Index Name="BySerial" ID="index"><CheckpointRef>serial</CheckpointRef></Index>
  </Activity>
  <View Name="Workshop" ID="workshop">
    <ActivityView Name="ViewRepair" ID="shown" ActivityRef="repair">
      <Alias Name="Booked" ID="a-booked"><CheckpointRef>booked</CheckpointRef></Alias>
      <Alias Name="Branch" ID="a-branch"><CheckpointRef>town</CheckpointRef></Alias>
      <Alias Name="Cost" ID="a-cost"><CheckpointRef>cost</CheckpointRef></Alias>
      <Alias Name="Fixed" ID="a-fixed"><CheckpointRef>fixed</CheckpointRef></Alias>
      <Alias Name="Closed" ID="a-closed"><CheckpointRef>fixed</CheckpointRef><CheckpointRef>scrapped</CheckpointRef></Alias>
      <Duration Name="Stay" ID="stay" TimeResolution="Hour"><FromAliasRef>a-booked</FromAliasRef><ToAliasRef>a-closed</ToAliasRef></Duration>
    </ActivityView>
  </View>
  <Cube Name="Workshop" ID="cube" ActivityViewRef="shown" CreateOlapCube="true">
    <Measure Name="Repairs" ID="m-count" AliasRef="a-booked" AggregationFunction="Count"/>
    <Measure Name="Billed" ID="m-billed" AliasRef="a-cost" AggregationFunction="Sum"/>
    <Measure Name="MeanStay" ID="m-stay" AliasRef="stay" AggregationFunction="Avg"/>
    <DataDimension Name="Place" ID="d-place"><LevelAliasRef>a-branch</LevelAliasRef></DataDimension>
    <TimeDimension Name="When" ID="d-when" TimeStampAliasRef="a-booked"><TimeLevel>Year</TimeLevel><TimeLevel>Month</TimeLevel></TimeDimension>
    <NumericRangeDimension Name="Size" ID="d-size" NumericAliasRef="a-cost">
      <Range Name="Minor" ID="r-minor" From="0" To="100"/>
      <Range Name="Major" ID="r-major" From="100"/>
    </NumericRangeDimension>
    <ProgressDimension Name="Stage" ID="d-stage">
      <ProgressStage Name="All" ID="s-all" TimeStampAliasRef="a-booked">
        <ProgressStage Name="OnBench" ID="s-bench" TimeStampAliasRef="a-booked"/>
        <ProgressStage Name="Gone" ID="s-gone" TimeStampAliasRef="a-closed">
          <ProgressStage Name="WrittenOff" ID="s-off" TimeStampAliasRef="a-closed"/>
          <ProgressStage Name="Mended" ID="s-mended" TimeStampAliasRef="a-fixed"/>
        </ProgressStage>
      </ProgressStage>
    </ProgressDimension>
    <RealTimeAggregation Name="Live" ID="live">
      <MeasureRef>m-billed</MeasureRef><MeasureRef>m-stay</MeasureRef><MeasureRef>m-count</MeasureRef>
      <DimensionRef>d-stage</DimensionRef><DimensionRef>d-place</DimensionRef>
    </RealTimeAggregation>
  </Cube>
  <Alerts>
    <ViewAlert>
      <ViewRef>workshop</ViewRef>
      <ActivityViewRef>shown</ActivityViewRef>
      <AlertInstance Name="Costly" Priority="1" Enabled="true" Security="public">
        <Message>Ask the customer first.</Message>
        <InstanceQuery>
          <SelectClauses/>
          <WhereClauses>
            <Filter Field="Cost" Condition="&gt;" Value="500" Logic="AND"/>
            <Filter Field="Closed" Condition="Is empty" Logic="AND"/>
          </WhereClauses>
        </InstanceQuery>
        <Owners><Owner>SHOP\desk</Owner></Owners>
        <Subscriptions><Subscription Type="email"><UserName>SHOP\desk</UserName><Address>desk@example.com</Address></Subscription></Subscriptions>
      </AlertInstance>
    </ViewAlert>
    <ViewAlert>
      <ViewRef>workshop</ViewRef>
      <CubeRef>cube</CubeRef>
      <RtaRef>live</RtaRef>
      <MaxAlertsPerTimeUnit TimeUnit="Hour">4</MaxAlertsPerTimeUnit>
      <AlertInstance Name="Full bench" Priority="2" Enabled="true" Security="public">
        <Message/>
        <AggregationQuery>
          <Threshold Name="Repairs" Condition="&gt;" Value="20"/>
          <SlicerDimensions>
            <SlicerDimension Name="Stage"><Level Name="All"/><Level Name="OnBench"/></SlicerDimension>
            <SlicerDimension Name="Place"><Level Name="Branch">Oslo</Level></SlicerDimension>
          </SlicerDimensions>
          <TimeWindow Enabled="true" TimeDimension="When"><TimeWindowDuration Unit="Week">2</TimeWindowDuration><Increment Unit="Day">1</Increment></TimeWindow>
        </AggregationQuery>
        <Owners><Owner>SHOP\desk</Owner></Owners>
      </AlertInstance>
    </ViewAlert>
  </Alerts>
  <Extension>
    <OWC xmlns:x="urn:schemas-microsoft-com:office:excel">
      <PivotTableView CubeRef="cube" RtaRef="live">
        <x:PivotTable>
          <x:PivotField><x:Name>Branch</x:Name><x:SourceName>[Place].[Branch]</x:SourceName><x:Orientation>Row</x:Orientation><x:Position>1</x:Position></x:PivotField>
          <x:PivotField><x:Name>Level 03</x:Name><x:SourceName>[Stage].[Level 03]</x:SourceName><x:Orientation>Column</x:Orientation><x:Position>1</x:Position></x:PivotField>
          <x:PivotField><x:Name>Repairs</x:Name><x:Orientation>Data</x:Orientation><x:Position>1</x:Position><x:ParentField>[Measures].[Repairs]</x:ParentField></x:PivotField>
          <x:PivotView><x:Label><x:Caption>Repairs by branch</x:Caption></x:Label></x:PivotView>
        </x:PivotTable>
      </PivotTableView>
    </OWC>
  </Extension>
</BAMDefinition>
