namespace Milepost.EventObservation.Sending;

/// <summary>What became of some events. Those that are not <see cref="Left"/> are durable.</summary>
internal sealed class Delivery(Uri server)
{
    public List<Rejection> Rejections { get; } = [];

    public List<byte[]> Left { get; } = [];

    /// <summary>The last reply that left events over.</summary>
    public Reply? Obstacle { get; set; }

    /// <summary>Further requests are of no use for now.</summary>
    public bool IsStopped => Obstacle?.Verdict is Verdict.Away or Verdict.Denied;

    public string? Failure => Obstacle?.Describe(server);

    public Exception? Cause => Obstacle?.Cause;
}
