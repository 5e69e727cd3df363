import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { proof } from "./api/client";
import { prefetchBasics, queryClient } from "./api/queries";
import { applyTheme } from "./lib/theme";
import { App } from "./shell/App";
import { followSignIns, isAttempting } from "./shell/signInAttempt";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/tables.css";

applyTheme();
followSignIns();
if (proof.get() && !isAttempting()) void prefetchBasics();
createRoot(document.getElementById("root")!).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
);
