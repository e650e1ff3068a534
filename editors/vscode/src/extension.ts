// The extension starts `prewgsl lsp`, and adds what the protocol has no words for: a picker and a live expansion.
import * as vscode from "vscode";
import { ExecuteCommandRequest, LanguageClient } from "vscode-languageclient/node";

interface Axis {
  name: string;
  values: string[];
  chosen: string;
}

/** The server's answer to prewgsl.variants. */
interface Variants {
  template: string;
  variant: string;
  defines: string[];
  axes: Axis[];
}

const languages = ["wgsl", "wesl"];
const expansionScheme = "prewgsl-expansion";

let client: LanguageClient | undefined;

async function start(): Promise<void> {
  if (client?.isRunning()) await client.stop();
  const settings = vscode.workspace.getConfiguration("prewgsl");
  const command = settings.get("path", "prewgsl");
  client = new LanguageClient("prewgsl", { command, args: ["lsp"] }, {
    documentSelector: languages.flatMap((language) => ["file", "untitled"].map((scheme) => ({ language, scheme }))),
    initializationOptions: { includeDirs: settings.get("includeDirs"), defines: settings.get("defines") },
    synchronize: { configurationSection: "prewgsl" },
  });
  try {
    await client.start();
  } catch (error) {
    void vscode.window.showErrorMessage(`Cannot run "${command} lsp". Install prewgsl, or set prewgsl.path. ${messageOf(error)}`);
  }
}

function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

async function send<T>(command: string, ...args: unknown[]): Promise<T> {
  if (!client?.isRunning()) throw new Error("The prewgsl server is not running.");
  return client.sendRequest(ExecuteCommandRequest.type, { command: `prewgsl.${command}`, arguments: args });
}

/** The URI of the template in the active editor, or of the one whose expansion it shows. */
function activeTemplate(): string | undefined {
  const document = vscode.window.activeTextEditor?.document;
  if (!document || !languages.includes(document.languageId)) return undefined;
  return document.uri.scheme === expansionScheme ? document.uri.query : document.uri.toString();
}

/** Asks for one change after another, until the user dismisses the picker. */
async function pickVariant(uri: string, changed: () => void): Promise<void> {
  for (let now = await send<Variants>("variants", uri); ; changed()) {
    const choice = await vscode.window.showQuickPick<vscode.QuickPickItem & { axis?: Axis }>(
      [
        ...now.axes.map((axis) => ({ label: axis.name, description: axis.chosen, axis })),
        { label: "$(edit) Other macros and params", description: now.defines.join(" ") },
      ],
      { title: now.variant || "The default variant", placeHolder: "Choose what to change" },
    );
    if (!choice) return;
    if (!choice.axis) {
      const typed = await vscode.window.showInputBox({ prompt: "NAME or NAME=VALUE, with spaces between", value: now.defines.join(" ") });
      if (typed !== undefined) now = await send("chooseVariant", uri, now.variant, typed.split(/\s+/).filter(Boolean));
      continue;
    }
    const { name, values } = choice.axis;
    const value = await vscode.window.showQuickPick(values, { title: name });
    if (value === undefined) continue;
    const spec = now.axes.map((axis) => `${axis.name}=${axis.name === name ? value : axis.chosen}`).join(" ");
    // Where the other axes rule the value out, they give way.
    now = await send<Variants>("chooseVariant", uri, spec).catch(() => send<Variants>("chooseVariant", uri, `${name}=${value}`));
  }
}

async function openExpansion(uri: string): Promise<void> {
  const path = `${vscode.Uri.parse(uri).path} (expanded).wgsl`;
  const document = await vscode.workspace.openTextDocument(vscode.Uri.from({ scheme: expansionScheme, path, query: uri }));
  await vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
}

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const status = vscode.window.createStatusBarItem(vscode.StatusBarAlignment.Right);
  status.command = "prewgsl.pickVariant";
  status.tooltip = "Choose a variant";
  const expansionChanged = new vscode.EventEmitter<vscode.Uri>();

  const refresh = async (): Promise<void> => {
    for (const { uri } of vscode.workspace.textDocuments) {
      if (uri.scheme === expansionScheme) expansionChanged.fire(uri);
    }
    const uri = activeTemplate();
    const now = uri && (await send<Variants>("variants", uri).catch(() => undefined));
    if (!now) return status.hide();
    status.text = `$(git-branch) ${[now.variant, ...now.defines].join(" ").trim() || "default variant"}`;
    status.show();
  };
  const onTemplate = (run: (uri: string) => Promise<void>) => (): Promise<void> | undefined => {
    const uri = activeTemplate();
    return uri === undefined ? undefined : run(uri);
  };
  let timer: NodeJS.Timeout | undefined;
  const refreshSoon = (): void => {
    clearTimeout(timer);
    timer = setTimeout(refresh, 100);
  };

  context.subscriptions.push(
    status,
    expansionChanged,
    vscode.commands.registerCommand("prewgsl.pickVariant", onTemplate((uri) => pickVariant(uri, refreshSoon))),
    vscode.commands.registerCommand("prewgsl.openExpansion", onTemplate(openExpansion)),
    vscode.commands.registerCommand("prewgsl.restart", start),
    vscode.workspace.registerTextDocumentContentProvider(expansionScheme, {
      onDidChange: expansionChanged.event,
      provideTextDocumentContent: (uri) => send<string>("expand", uri.query).catch((error) => messageOf(error).replace(/^/gm, "// ")),
    }),
    vscode.window.onDidChangeActiveTextEditor(refreshSoon),
    // The server publishes after every edit and every choice that changes what is dimmed.
    vscode.languages.onDidChangeDiagnostics(refreshSoon),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (languages.includes(document.languageId) && document.uri.scheme !== expansionScheme) refreshSoon();
    }),
    vscode.workspace.onDidChangeConfiguration((change) => (change.affectsConfiguration("prewgsl.path") ? start() : undefined)),
  );
  await start();
  await refresh();
}

export async function deactivate(): Promise<void> {
  if (client?.isRunning()) await client.stop();
}
