using Milepost.EventObservation.Sending;

namespace Milepost.EventObservation.Spooling;

/// <summary>Appends events to an open file of the spool. Threads that come at once share one sync to disk.</summary>
internal sealed class Appender(SpoolFolder folder, bool isHeld)
{
    private const int Attempts = 10;

    private readonly object queueGate = new();
    private readonly object fileGate = new();
    private Group next = new();
    private bool isWriting;
    private FileStream? file;
    private volatile string? path;

    public string? OpenPath => path;

    /// <summary>The events are durable if this returns. Otherwise it throws an <see cref="IOException"/>.</summary>
    public void Append(List<byte[]> lines)
    {
        Group group;
        bool leads;
        lock (queueGate)
        {
            group = next;
            group.Lines.AddRange(lines);
            while (isWriting && !group.IsDone)
            {
                Monitor.Wait(queueGate);
            }
            leads = !group.IsDone;
            if (leads)
            {
                isWriting = true;
                next = new Group();
            }
        }
        if (leads)
        {
            Lead(group);
        }
        if (!group.IsDurable)
        {
            throw new IOException(group.Error?.Message ?? "The write was interrupted.", group.Error);
        }
    }

    public void Seal()
    {
        lock (fileGate)
        {
            if (path is { } open)
            {
                file?.Dispose();
                file = null;
                path = null;
                SpoolFolder.Seal(open);
            }
        }
    }

    private void Lead(Group group)
    {
        try
        {
            lock (fileGate)
            {
                foreach (var part in Courier.Requests(group.Lines))
                {
                    Write(Courier.Join(part));
                }
            }
            group.IsDurable = true;
        }
        catch (Exception error) when (SpoolFolder.IsDiskError(error))
        {
            group.Error = error;
        }
        finally
        {
            lock (queueGate)
            {
                group.IsDone = true;
                isWriting = false;
                Monitor.PulseAll(queueGate);
            }
        }
    }

    private void Write(byte[] bytes)
    {
        for (var attempt = 0; attempt < Attempts; attempt++)
        {
            if (file is not null && (file.Position + bytes.Length > Courier.RequestBytes || !File.Exists(path)))
            {
                Seal();
            }
            var isWhole = false;
            try
            {
                path ??= folder.NewPath(isHeld);
                file ??= new FileStream(path, FileMode.CreateNew, FileAccess.Write, FileShare.Read, bufferSize: 1);
                file.Write(bytes, 0, bytes.Length);
                file.Flush(flushToDisk: true);
                isWhole = true;
            }
            finally
            {
                // Nothing may follow half a line.
                if (!isWhole)
                {
                    Seal();
                }
            }

            // If another process has sealed the file, it may have read it before this write.
            if (File.Exists(path))
            {
                return;
            }
        }
        throw new IOException($"Something keeps taking new files out of {folder}.");
    }

    private sealed class Group
    {
        public List<byte[]> Lines { get; } = [];

        public bool IsDone { get; set; }

        public bool IsDurable { get; set; }

        public Exception? Error { get; set; }
    }
}
