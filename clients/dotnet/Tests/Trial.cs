using System.Collections.Concurrent;

namespace Tests;

/// <summary>What one test has to itself: a spool, IDs that start with its name, and the reported problems.</summary>
internal sealed class Trial : IDisposable
{
    public Trial(Server server, string name)
    {
        Server = server;
        Name = name;
        EventStream.Problem += Note;
    }

    public Server Server { get; }

    public string Name { get; }

    public ConcurrentQueue<ProblemEventArgs> Problems { get; } = new();

    public string Spool => Path.Combine(Server.Folder, Name);

    public string[] SpoolFiles =>
        Directory.Exists(Spool) ? Directory.GetFiles(Spool, "*", SearchOption.AllDirectories) : [];

    public string Connection(string token = Server.AdminToken, string? url = null) =>
        $"Url={url ?? Server.Url};Token={token};Spool={Spool}";

    public string Id(object rest) => $"{Name}-{rest}";

    public string Select(string columns, string activity = "Order") =>
        Server.Sql($"select {columns} from \"{activity}\" where _id like '{Name}-%'");

    /// <summary>The numbers of instances, of completed ones, and of events.</summary>
    public string Counts(string activity = "Order") =>
        Select("count(*), count(case when _status = 'completed' then 1 end), coalesce(sum(_events), 0)", activity);

    public ProblemEventArgs Await(ProblemKind kind, string part)
    {
        bool Fits(ProblemEventArgs problem) => problem.Kind == kind && problem.Message.Contains(part);
        Eventually(true, () => Problems.Any(Fits));
        return Problems.First(Fits);
    }

    public void Dispose() => EventStream.Problem -= Note;

    private void Note(object? sender, ProblemEventArgs problem) => Problems.Enqueue(problem);
}
