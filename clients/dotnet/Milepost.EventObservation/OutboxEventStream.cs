using System.Data;
using Milepost.EventObservation.Json;

namespace Milepost.EventObservation;

/// <summary>
/// Inserts each event into a PostgreSQL table that the server reads, so that events commit and roll back with the
/// caller's transaction. It holds nothing, so Flush and Clear do nothing. Like its connection, it is for one thread at
/// a time.
/// </summary>
public class OutboxEventStream : EventStream
{
    private const string DefaultTable = "milepost_outbox";

    private readonly IDbConnection connection;
    private readonly IDbTransaction? transaction;
    private readonly string insert;

    /// <param name="transaction">An open transaction.</param>
    /// <param name="table"><c>table</c> or <c>schema.table</c>, without quotes and in the stored case.</param>
    public OutboxEventStream(IDbTransaction transaction, string table = DefaultTable)
        : this(ConnectionOf(transaction), transaction, table)
    {
    }

    /// <param name="connection">An open connection.</param>
    /// <param name="transaction">Its transaction, or null if it has an ambient one or none.</param>
    /// <param name="table"><c>table</c> or <c>schema.table</c>, without quotes and in the stored case.</param>
    public OutboxEventStream(IDbConnection connection, IDbTransaction? transaction, string table = DefaultTable)
    {
        this.connection = connection ?? throw new ArgumentNullException(nameof(connection));
        this.transaction = transaction;
        insert = $"insert into {Quote(table)} (event) values (cast(@event as jsonb))";
    }

    /// <summary>The sender's name, for the history and for the server's status.</summary>
    public string? Source { get; set; }

    // jsonb refuses \u0000, and that error would abort the caller's transaction.
    private protected override EventWriter Start(string activity, string id) =>
        new(activity, id, Source, replaceNul: true);

    private protected override void Write(EventWriter made)
    {
        using var command = connection.CreateCommand();
        command.Transaction = transaction;
        command.CommandText = insert;
        command.CommandTimeout = TimeoutValue;
        var parameter = command.CreateParameter();
        parameter.ParameterName = "event";
        parameter.DbType = DbType.String;
        parameter.Value = made.ToText();
        command.Parameters.Add(parameter);
        command.ExecuteNonQuery();
    }

    private static IDbConnection ConnectionOf(IDbTransaction transaction) =>
        (transaction ?? throw new ArgumentNullException(nameof(transaction))).Connection
        ?? throw new ArgumentException("The transaction has ended; give an open one.", nameof(transaction));

    private static string Quote(string table)
    {
        var names = (table ?? "").Split('.');
        if (names.Length > 2 || names.Any(name => name.Length == 0 || name.Any(char.IsControl)))
        {
            throw new ArgumentException("Write the table as name or schema.name.", nameof(table));
        }
        return string.Join(".", names.Select(name => $"\"{name.Replace("\"", "\"\"")}\""));
    }
}
