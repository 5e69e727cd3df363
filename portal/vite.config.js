import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    license: { fileName: "licences.txt" },
  },
  server: { proxy: { "/api": process.env.MILEPOST_URL ?? "http://127.0.0.1:7460" } },
});
