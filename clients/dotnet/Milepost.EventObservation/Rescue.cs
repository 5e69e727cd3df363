using Milepost.EventObservation.Spooling;
#if NET
using System.Runtime.InteropServices;
#endif

namespace Milepost.EventObservation;

/// <summary>Spools the events that nobody flushed, once their stream is collected or the process ends.</summary>
internal static class Rescue
{
    // .NET Framework gives all handlers of ProcessExit two seconds together.
    private static readonly TimeSpan TimeAtExit = TimeSpan.FromSeconds(1.5);
    private static readonly TimeSpan SweepInterval = TimeSpan.FromSeconds(1);
    private static readonly HashSet<EventBuffer> Watched = [];

    // Timers and signal handlers stop when they are collected.
    private static readonly List<IDisposable> Hooks = [];
    private static volatile bool isExiting;

    /// <summary>The last rescue has begun, so streams must hold nothing back.</summary>
    public static bool IsExiting => isExiting;

    public static void Install()
    {
        if (Hooks.Count > 0)
        {
            return;
        }
        Hooks.Add(Background.Repeat(SweepInterval, SaveAbandoned));
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Exit();
        AppDomain.CurrentDomain.DomainUnload += (_, _) => Exit();
        AppDomain.CurrentDomain.UnhandledException += (_, _) => SaveAll(new Deadline(TimeAtExit));
#if NET
        // These end a process without ProcessExit, unless the application cancels them.
        foreach (var signal in new[] { PosixSignal.SIGTERM, PosixSignal.SIGINT })
        {
            try
            {
                Hooks.Add(PosixSignalRegistration.Create(signal, _ => SaveAll(new Deadline(TimeAtExit))));
            }
            catch (Exception error) when (error is PlatformNotSupportedException or IOException)
            {
                // This host has no such signal to catch.
            }
        }
#endif
    }

    public static void Watch(EventBuffer buffer)
    {
        lock (Watched)
        {
            Watched.Add(buffer);
        }
    }

    public static void Release(EventBuffer buffer)
    {
        lock (Watched)
        {
            Watched.Remove(buffer);
        }
    }

    private static IEnumerable<IGrouping<Sender, EventBuffer>> BySender(Func<EventBuffer, bool> wanted)
    {
        lock (Watched)
        {
            return Watched.Where(wanted).ToArray().GroupBy(buffer => buffer.Sender!);
        }
    }

    private static void SaveAbandoned()
    {
        foreach (var group in BySender(buffer => buffer.IsAbandoned))
        {
            // They stay in their buffers until they are durable, in case the process ends in between.
            var batches = group.ToDictionary(buffer => buffer, buffer => buffer.TakeWaiting());
            Save(group.Key, [.. batches.Values.SelectMany(batch => batch?.Lines ?? [])], TimeSpan.FromSeconds(30));
            foreach (var pair in batches)
            {
                if (pair.Value is { } batch)
                {
                    batch.Lines = [];
                    pair.Key.Finish(batch);
                }
            }
        }
    }

    private static void Exit()
    {
        isExiting = true;
        SaveAll(new Deadline(TimeAtExit));
    }

    // The streams keep their events, since the process may go on after all. Sent twice, an event counts once.
    private static void SaveAll(Deadline deadline)
    {
        foreach (var group in BySender(_ => true))
        {
            Save(group.Key, [.. group.SelectMany(buffer => buffer.Copy())], deadline.Left);
        }
        Sender.SendLast(deadline);
    }

    private static void Save(Sender sender, List<byte[]> lines, TimeSpan patience)
    {
        if (lines.Count > 0 && sender.Store(lines, patience) is { Failure: { } failure } delivery)
        {
            Problems.Report(
                ProblemKind.Lost,
                $"Lost {Problems.Events(delivery.Left.Count)} that the spool did not take. {failure}");
        }
    }
}
