#if NETFRAMEWORK
using System.Runtime.InteropServices;
using System.Text;
#endif

namespace Milepost.EventObservation.Spooling;

/// <summary>What the runtimes do each in their own way.</summary>
internal static class Disk
{
#if NET
    /// <summary>Only its user can open it. On Windows it has its parent's rights.</summary>
    public static void CreatePrivateFolder(string path) => _ = OperatingSystem.IsWindows()
        ? Directory.CreateDirectory(path)
        : Directory.CreateDirectory(path, UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute);

    /// <summary>The file never has both names. Without overwrite, .NET may link and then unlink.</summary>
    public static void Rename(string from, string to) => File.Move(from, to, overwrite: true);
#else
    private static bool IsUnix => Environment.OSVersion.Platform is PlatformID.Unix or PlatformID.MacOSX;

    /// <summary>Only its user can open it. On Windows it has its parent's rights.</summary>
    public static void CreatePrivateFolder(string path)
    {
        if (IsUnix)
        {
            Directory.CreateDirectory(Path.GetDirectoryName(path));

            // If this fails, the folder is there already, or the call below throws the reason.
            _ = UnixMakeFolder(Native(path), 0b111_000_000);
        }
        Directory.CreateDirectory(path);
    }

    /// <summary>The file never has both names. Mono's File.Move links and then unlinks.</summary>
    public static void Rename(string from, string to)
    {
        if (!IsUnix)
        {
            File.Move(from, to);
        }
        else if (UnixRename(Native(from), Native(to)) != 0)
        {
            throw new IOException($"{from} cannot be renamed.");
        }
    }

    private static byte[] Native(string path) => Encoding.UTF8.GetBytes(path + "\0");

    [DllImport("libc", EntryPoint = "mkdir")]
    private static extern int UnixMakeFolder(byte[] path, uint mode);

    [DllImport("libc", EntryPoint = "rename")]
    private static extern int UnixRename(byte[] from, byte[] to);
#endif
}
