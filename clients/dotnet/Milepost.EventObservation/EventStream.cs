using Milepost.EventObservation.Json;

namespace Milepost.EventObservation;

/// <summary>BAM's calls. Each makes one event, dated when it is made.</summary>
[Serializable]
public abstract class EventStream
{
    private int timeoutValue = 30;

    /// <summary>
    /// Tells of trouble that no call can throw for, from any stream and on any thread. It goes to
    /// <see cref="System.Diagnostics.Trace"/> too.
    /// </summary>
    public static event EventHandler<ProblemEventArgs> Problem
    {
        add => Problems.Reported += value;
        remove => Problems.Reported -= value;
    }

    /// <summary>The seconds for which a call keeps trying one request: 30 by default, and 0 for no limit.</summary>
    public int TimeoutValue
    {
        get => timeoutValue;
        set => timeoutValue = value >= 0 ? value : throw new ArgumentOutOfRangeException(nameof(TimeoutValue));
    }

    /// <summary>Starts an instance.</summary>
    public virtual void BeginActivity(string activityName, string activityInstance) =>
        Write(Start(activityName, activityInstance).Flag("begin"));

    /// <summary>Sets items. <paramref name="data"/> holds a name, its value, the next name, and so on.</summary>
    public virtual void UpdateActivity(string activityName, string activityInstance, params object?[]? data) =>
        Write(Start(activityName, activityInstance).Data(data ?? []));

    /// <summary>Says that nothing more is expected under this ID or token.</summary>
    public virtual void EndActivity(string activityName, string activityInstance) =>
        Write(Start(activityName, activityInstance).Flag("end"));

    /// <summary>Joins the events under a token to this instance, which then waits for the token's end.</summary>
    public virtual void EnableContinuation(string activityName, string activityInstance, string continuationToken) =>
        Write(Start(activityName, activityInstance).Continue(continuationToken));

    /// <summary>Relates this instance to another.</summary>
    public virtual void AddRelatedActivity(
        string activityName, string activityID, string relatedActivityName, string relatedTraceID) =>
        Write(Start(activityName, activityID).Related(relatedActivityName, relatedTraceID));

    /// <summary>Points to something outside, such as a document.</summary>
    public virtual void AddReference(
        string activityName, string activityID, string referenceType, string referenceName, string? referenceData) =>
        Write(Start(activityName, activityID).Reference(referenceType, referenceName, referenceData, null));

    /// <summary>Points to something outside, and keeps a long text with the pointer.</summary>
    public virtual void AddReference(
        string activityName,
        string activityID,
        string referenceType,
        string referenceName,
        string? referenceData,
        string? longreferenceData) =>
        Write(Start(activityName, activityID)
            .Reference(referenceType, referenceName, referenceData, longreferenceData));

    /// <summary>Writes the events that the stream holds.</summary>
    public virtual void Flush()
    {
    }

    /// <summary>Drops the events that the stream holds.</summary>
    public virtual void Clear()
    {
    }

    private protected virtual EventWriter Start(string activity, string id) => new(activity, id, source: null);

    // Not abstract, because code written for BAM derives its own test doubles from this class.
    private protected virtual void Write(EventWriter made) =>
        throw new NotSupportedException($"{GetType().Name} must override each method that is called.");
}
