using System.Diagnostics;

namespace Milepost.EventObservation;

/// <summary>Passes problems to the application's handlers and to Trace.</summary>
internal static class Problems
{
    public static event EventHandler<ProblemEventArgs>? Reported;

    public static string Events(int count) => count == 1 ? "1 event" : $"{count} events";

    public static void Report(ProblemKind kind, string message) => Report(new ProblemEventArgs(kind, message, []));

    public static void ReportRejected(IReadOnlyList<Rejection> rejections)
    {
        if (rejections.Count > 0)
        {
            Report(new ProblemEventArgs(ProblemKind.Rejected, Rejection.Describe(rejections), rejections));
        }
    }

    private static void Report(ProblemEventArgs problem)
    {
        Action<string> trace = problem.Kind == ProblemKind.Unsent
            ? text => Trace.TraceWarning(text)
            : text => Trace.TraceError(text);
        Shielded(() => trace($"Milepost: {problem.Message}"));
        foreach (var handler in Reported?.GetInvocationList() ?? [])
        {
            Shielded(() => ((EventHandler<ProblemEventArgs>)handler)(null, problem));
        }
    }

    private static void Shielded(Action tell)
    {
        try
        {
            tell();
        }
        catch (Exception)
        {
            // A broken logger must not stop the sender or end the process, and there is nobody else to tell.
        }
    }
}
