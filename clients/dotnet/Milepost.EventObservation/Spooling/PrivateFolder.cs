using System.Runtime.InteropServices;
using System.Text;

namespace Milepost.EventObservation.Spooling;

/// <summary>Makes a folder that only its user can open. On Windows it has its parent's rights.</summary>
internal static class PrivateFolder
{
    public static void Create(string path)
    {
#if NET
        if (!OperatingSystem.IsWindows())
        {
            Directory.CreateDirectory(path, UnixFileMode.UserRead | UnixFileMode.UserWrite | UnixFileMode.UserExecute);
            return;
        }
#else
        if (Environment.OSVersion.Platform is PlatformID.Unix or PlatformID.MacOSX)
        {
            Directory.CreateDirectory(Path.GetDirectoryName(path));

            // If this fails, the folder is there already, or the call below throws the reason.
            _ = MakeFolder(Encoding.UTF8.GetBytes(path + "\0"), 0b111_000_000);
        }
#endif
        Directory.CreateDirectory(path);
    }

#if NETFRAMEWORK
    [DllImport("libc", EntryPoint = "mkdir")]
    private static extern int MakeFolder(byte[] path, uint mode);
#endif
}
