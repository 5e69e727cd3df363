using System.Globalization;
using System.Text;

namespace Milepost.EventObservation.Spooling;

/// <summary>
/// One server's files of events, which any number of processes share without locks.
/// </summary>
/// <remarks>
/// A file is named *.open while it grows, and *.ndjson once it is sealed. Only sealed files are read and deleted.
/// Anyone may seal any file at any time, because a writer counts an append only if its file still has the open name
/// afterwards, and otherwise writes it again. So a race can double events, which the server ignores, but loses none.
/// </remarks>
internal sealed class SpoolFolder
{
    private const string Open = ".open";
    private const string Sealed = ".ndjson";
    private const string Held = ".held";

    private readonly string? path;

    public SpoolFolder(string? root, Uri server)
    {
        var home = Environment.GetFolderPath(
            Environment.SpecialFolder.LocalApplicationData, Environment.SpecialFolderOption.DoNotVerify);
        root ??= Path.IsPathRooted(home) ? Path.Combine(home, "milepost", "spool") : null;
        path = root is null ? null : Path.Combine(root, NameOf(server));
    }

    public bool Exists => Directory.Exists(path);

    public override string ToString() => path ?? "the spool";

    /// <summary>A name for a new open file. Held files are for events that the server has refused.</summary>
    public string NewPath(bool isHeld)
    {
        var folder = path ?? throw new IOException("This user has no home folder; add Spool to the connection string.");
        if (!Exists)
        {
            Disk.CreatePrivateFolder(folder);
        }
        var time = Clock.Next().ToString("yyyyMMdd'T'HHmmssffffff", CultureInfo.InvariantCulture);
        return Path.Combine(folder, $"{time}-{Guid.NewGuid():N}{(isHeld ? Held : "")}{Open}");
    }

    public IEnumerable<string> OpenFiles() => Files(Open);

    /// <summary>The oldest come first.</summary>
    public IEnumerable<string> SealedFiles() => Files(Sealed);

    public static bool IsHeld(string file) => Path.GetExtension(Path.GetFileNameWithoutExtension(file)) == Held;

    public static void Seal(string file)
    {
        try
        {
            Disk.Rename(file, Path.ChangeExtension(file, Sealed));
        }
        catch (Exception error) when (IsDiskError(error))
        {
            // Someone else has sealed it, or on Windows its writer still has it. If it stays, it is tried again.
        }
    }

    /// <summary>Leaves out a last line with no newline: its flush never returned, or wrote it again.</summary>
    public static List<byte[]> Read(string file)
    {
        using var stream = new FileStream(file, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete);
        using var copy = new MemoryStream();
        stream.CopyTo(copy);
        var bytes = copy.ToArray();
        var lines = new List<byte[]>();
        for (int start = 0, end; (end = Array.IndexOf(bytes, (byte)'\n', start) + 1) > 0; start = end)
        {
            var line = new byte[end - start];
            Buffer.BlockCopy(bytes, start, line, 0, line.Length);
            lines.Add(line);
        }
        return lines;
    }

    public static bool IsDiskError(Exception error) =>
        error is IOException or UnauthorizedAccessException or System.Security.SecurityException;

    private IEnumerable<string> Files(string extension) =>
        Exists ? Directory.GetFiles(path!, "*" + extension).OrderBy(file => file, StringComparer.Ordinal) : [];

    // No two servers get one name, so that events never reach the wrong one.
    private static string NameOf(Uri server)
    {
        var name = new StringBuilder();
        foreach (var letter in $"{server.Host}:{server.Port}{server.AbsolutePath.TrimEnd('/')}")
        {
            _ = letter switch
            {
                (>= 'a' and <= 'z') or (>= '0' and <= '9') or '.' or '-' => name.Append(letter),
                ':' => name.Append('_'),
                _ => name.Append($"%{(int)letter:x2}"),
            };
        }
        return name.ToString();
    }
}
