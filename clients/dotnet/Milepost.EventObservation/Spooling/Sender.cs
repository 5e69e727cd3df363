using Milepost.EventObservation.Sending;

namespace Milepost.EventObservation.Spooling;

/// <summary>
/// What all streams with one URL, token and spool share: the connections, the open file, and the thread that drains the
/// spool. The thread starts when there is a spool to drain.
/// </summary>
internal sealed class Sender
{
    // Lets one request and one file carry many flushes.
    private static readonly TimeSpan Linger = TimeSpan.FromMilliseconds(100);

    // Finds what other processes have left.
    private static readonly TimeSpan Poll = TimeSpan.FromSeconds(5);
    private static readonly Dictionary<string, Sender> All = [];

    private readonly object gate = new();
    private readonly SpoolFolder folder;
    private readonly Appender live;
    private readonly Drain drain;
    private bool isStarted;
    private bool hasNews;
    private int isSpoolFailing;

    // Someone who waits takes a ticket, and a pass answers the tickets that were taken before it began.
    private long tickets;
    private long attempted;
    private long completed;
    private long cleared;

    private Sender(Settings settings)
    {
        Courier = new Courier(settings.Url, settings.Token);
        folder = new SpoolFolder(settings.Spool, settings.Url);
        live = new Appender(folder, isHeld: false);
        drain = new Drain(folder, live, Courier);
    }

    public Courier Courier { get; }

    public static Sender For(Settings settings)
    {
        var key = $"{settings.Url}\n{settings.Token}\n{settings.Spool}";
        lock (All)
        {
            if (!All.TryGetValue(key, out var sender))
            {
                Rescue.Install();
                All[key] = sender = new Sender(settings);
                if (sender.folder.Exists)
                {
                    sender.Wake();
                }
            }
            return sender;
        }
    }

    /// <summary>Gives each spool one more pass before the process ends, and reports what stays.</summary>
    public static void SendLast(Deadline deadline)
    {
        Sender[] senders;
        lock (All)
        {
            senders = [.. All.Values.Where(sender => Volatile.Read(ref sender.isStarted))];
        }
        foreach (var pair in senders.ToDictionary(sender => sender, sender => sender.TakeTicket()))
        {
            var sender = pair.Key;
            if (!sender.Await(deadline, pair.Value, () => sender.attempted))
            {
                Problems.Report(
                    ProblemKind.Unsent,
                    $"The process is ending. Unsent events stay in {sender.folder} for the next one that uses it.");
            }
        }
    }

    /// <summary>Makes events durable: in the spool, or if that fails, on the server.</summary>
    public Delivery Store(List<byte[]> lines, TimeSpan patience)
    {
        try
        {
            live.Append(lines);
        }
        catch (IOException error)
        {
            if (Interlocked.Exchange(ref isSpoolFailing, 1) == 0)
            {
                Problems.Report(
                    ProblemKind.SpoolFailed,
                    $"Flushes wait for the server, as {folder} cannot be written: {error.Message}");
            }
            var delivery = Courier.Deliver(lines, "buffered", patience);
            Problems.ReportRejected(delivery.Rejections);
            return delivery;
        }
        Volatile.Write(ref isSpoolFailing, 0);
        Wake();
        return new Delivery(Courier.Server);
    }

    public bool WaitUntilSent(TimeSpan timeout) => Await(new Deadline(timeout), TakeTicket(), () => completed);

    private bool Await(Deadline deadline, long ticket, Func<long> answered)
    {
        lock (gate)
        {
            return deadline.WaitFor(gate, () => answered() >= ticket) && cleared >= ticket;
        }
    }

    private long TakeTicket()
    {
        lock (gate)
        {
            Wake();
            Monitor.PulseAll(gate);
            return ++tickets;
        }
    }

    private void Wake()
    {
        lock (gate)
        {
            if (!isStarted)
            {
                Background.Start("Milepost sender", Run);
                isStarted = true;
            }
            if (!hasNews)
            {
                hasNews = true;
                Monitor.PulseAll(gate);
            }
        }
    }

    private void Run()
    {
        var backoff = new Backoff();
        while (true)
        {
            long ticket;
            lock (gate)
            {
                ticket = tickets;
                hasNews = false;
            }
            var obstacle = Pass(isThorough: ticket > attempted);
            lock (gate)
            {
                attempted = ticket;
                if (obstacle is null)
                {
                    completed = ticket;
                    cleared = drain.IsClear ? ticket : cleared;
                    backoff = new Backoff();
                }
                Monitor.PulseAll(gate);
                if (obstacle is null)
                {
                    new Deadline(Poll).WaitFor(gate, () => hasNews);
                }
                var pause = obstacle is null ? Linger : backoff.Next(obstacle.RetryAfter);
                new Deadline(pause).WaitFor(gate, () => tickets > ticket);
            }
        }
    }

    private Reply? Pass(bool isThorough)
    {
        try
        {
            return drain.Pass(isThorough);
        }
        catch (Exception error) when (error is not ThreadAbortException)
        {
            // An exception that left this thread would end the application.
            drain.Tell(ProblemKind.SpoolFailed, $"Events wait in {folder}, which cannot be sent: {error.Message}");
            return new Reply(error);
        }
    }
}
