using System.Data;

namespace Tests;

internal static class OutboxTests
{
    public static void EachCallInsertsAnEventThatTheServerTakes(Trial trial)
    {
        var database = new FakeDatabase();
        var stream = new OutboxEventStream((IDbTransaction)database) { Source = "erp", TimeoutValue = 7 };
        Orders.Sell(stream, trial.Id(1));
        stream.UpdateActivity("Order", trial.Id(1), "City", "nul \0 half \ud83d");
        Equal(4, database.Run.Count);
        foreach (var command in database.Run)
        {
            Equal("insert into \"milepost_outbox\" (event) values (cast(@event as jsonb))", command.CommandText);
            Equal<IDbTransaction?>(database, command.Transaction);
            Equal("event", command.Parameter.ParameterName);
            Equal(7, command.CommandTimeout);
            True(command.IsDisposed);
        }
        trial.Server.Call("events", string.Join("\n", database.Run.Select(command => command.Parameter.Value)));
        Equal("completed,4,nul \uFFFD half \uFFFD", trial.Select("_status, _events, City"));
    }

    public static void TheTableIsQuoted(Trial _)
    {
        var database = new FakeDatabase();
        new OutboxEventStream(database, null, "Sales.out\"; drop table x --").BeginActivity("Order", "1");
        Contains("into \"Sales\".\"out\"\"; drop table x --\" (event)", database.Run.Single().CommandText);
        foreach (var table in new[] { "", "a.", "a.b.c", "a\0" })
        {
            Throws<ArgumentException>(() => new OutboxEventStream(database, null, table).Flush());
        }
    }
}
