// The interfaces are annotated for null on .NET, and not on .NET Framework.
#nullable disable
using System.Collections;
using System.Data;

namespace Tests;

/// <summary>A connection and its transaction, which note the commands that are run and allow nothing else.</summary>
internal sealed class FakeDatabase : IDbConnection, IDbTransaction
{
    public List<Command> Run { get; } = [];
    public IDbConnection Connection => this;
    public string ConnectionString { get; set; }
    public int ConnectionTimeout => 0;
    public string Database => "";
    public ConnectionState State => ConnectionState.Open;
    public IsolationLevel IsolationLevel => IsolationLevel.ReadCommitted;

    public IDbCommand CreateCommand() => new Command(Run);
    public IDbTransaction BeginTransaction() => throw new NotSupportedException();
    public IDbTransaction BeginTransaction(IsolationLevel il) => throw new NotSupportedException();
    public void ChangeDatabase(string databaseName) => throw new NotSupportedException();
    public void Open() => throw new NotSupportedException();
    public void Close() => throw new NotSupportedException();
    public void Commit() => throw new NotSupportedException();
    public void Rollback() => throw new NotSupportedException();
    public void Dispose() => throw new NotSupportedException();

    public sealed class Command(List<Command> run) : IDbCommand
    {
        public bool IsDisposed { get; private set; }
        public IDbDataParameter Parameter => Parameters.Cast<IDbDataParameter>().Single();
        public string CommandText { get; set; }
        public int CommandTimeout { get; set; }
        public CommandType CommandType { get; set; }
        public IDbConnection Connection { get; set; }
        public IDataParameterCollection Parameters { get; } = new ParameterList();
        public IDbTransaction Transaction { get; set; }
        public UpdateRowSource UpdatedRowSource { get; set; }

        public int ExecuteNonQuery()
        {
            run.Add(this);
            return 1;
        }

        public IDbDataParameter CreateParameter() => new Parameter();
        public void Dispose() => IsDisposed = true;
        public void Cancel() => throw new NotSupportedException();
        public IDataReader ExecuteReader() => throw new NotSupportedException();
        public IDataReader ExecuteReader(CommandBehavior behavior) => throw new NotSupportedException();
        public object ExecuteScalar() => throw new NotSupportedException();
        public void Prepare() => throw new NotSupportedException();
    }

    private sealed class Parameter : IDbDataParameter
    {
        public byte Precision { get; set; }
        public byte Scale { get; set; }
        public int Size { get; set; }
        public DbType DbType { get; set; }
        public ParameterDirection Direction { get; set; }
        public bool IsNullable => false;
        public string ParameterName { get; set; }
        public string SourceColumn { get; set; }
        public DataRowVersion SourceVersion { get; set; }
        public object Value { get; set; }
    }

    private sealed class ParameterList : ArrayList, IDataParameterCollection
    {
        public object this[string name]
        {
            get => throw new NotSupportedException();
            set => throw new NotSupportedException();
        }

        public bool Contains(string name) => throw new NotSupportedException();
        public int IndexOf(string name) => throw new NotSupportedException();
        public void RemoveAt(string name) => throw new NotSupportedException();
    }
}
