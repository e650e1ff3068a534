package lsp

import (
	"encoding/json"
	"net/url"
	"slices"

	protocol "github.com/tliron/glsp/protocol_3_16"

	"github.com/prewgsl/prewgsl/internal/lsp/document"
	"github.com/prewgsl/prewgsl/internal/lsp/workspace"
	"github.com/prewgsl/prewgsl/internal/wesl"
)

// This file has the start of a session, and the notifications that change the workspace.

// client is what the editor can do.
type client struct {
	encoding      document.Encoding
	dims          bool
	showsRelated  bool // the other places of a diagnostic
	watchesFiles  bool
	showsDocument bool
	nestsSymbols  bool
	takesOffsets  bool // for the parameters of a signature
}

// initializeParams has only what the server reads, since the library's type is older than positionEncodings.
type initializeParams struct {
	RootURI               string
	WorkspaceFolders      []protocol.WorkspaceFolder
	InitializationOptions json.RawMessage
	Capabilities          struct {
		General   struct{ PositionEncodings []document.Encoding }
		Window    struct{ ShowDocument struct{ Support bool } }
		Workspace struct {
			DidChangeWatchedFiles struct{ DynamicRegistration bool }
		}
		TextDocument struct {
			PublishDiagnostics struct {
				TagSupport         any
				RelatedInformation bool
			}
			DocumentSymbol struct{ HierarchicalDocumentSymbolSupport bool }
			SignatureHelp  struct {
				SignatureInformation struct {
					ParameterInformation struct{ LabelOffsetSupport bool }
				}
			}
		}
	}
}

func initialize(c *call, params *initializeParams) (any, error) {
	offered := &params.Capabilities
	c.client = client{
		encoding:      document.UTF16,
		dims:          offered.TextDocument.PublishDiagnostics.TagSupport != nil,
		showsRelated:  offered.TextDocument.PublishDiagnostics.RelatedInformation,
		watchesFiles:  offered.Workspace.DidChangeWatchedFiles.DynamicRegistration,
		showsDocument: offered.Window.ShowDocument.Support,
		nestsSymbols:  offered.TextDocument.DocumentSymbol.HierarchicalDocumentSymbolSupport,
		takesOffsets:  offered.TextDocument.SignatureHelp.SignatureInformation.ParameterInformation.LabelOffsetSupport,
	}
	for _, e := range slices.Backward(offered.General.PositionEncodings) {
		if e == document.UTF8 || e == document.UTF16 || e == document.UTF32 {
			c.client.encoding = e
		}
	}
	if len(params.WorkspaceFolders) == 0 {
		params.WorkspaceFolders = []protocol.WorkspaceFolder{{URI: params.RootURI}}
	}
	c.snapshot = workspace.New(pathsOf(params.WorkspaceFolders), c.settings(params.InitializationOptions))

	capabilities := requestCapabilities()
	capabilities.TextDocumentSync = protocol.TextDocumentSyncOptions{OpenClose: new(true), Change: new(protocol.TextDocumentSyncKindIncremental), Save: true}
	capabilities.ExecuteCommandProvider = &protocol.ExecuteCommandOptions{Commands: []string{listVariants, chooseVariant, expand, showExpansion}}
	capabilities.Workspace = &protocol.ServerCapabilitiesWorkspace{
		WorkspaceFolders: &protocol.WorkspaceFoldersServerCapabilities{Supported: new(true), ChangeNotifications: &protocol.BoolOrString{Value: true}},
	}
	type withEncoding struct {
		plainCapabilities
		PositionEncoding document.Encoding `json:"positionEncoding"`
	}
	return map[string]any{
		"capabilities": withEncoding{plainCapabilities(capabilities), c.client.encoding},
		"serverInfo":   protocol.InitializeResultServerInfo{Name: "prewgsl", Version: &c.options.Version},
	}, nil
}

// plainCapabilities sheds the methods of the library's type, so that it can be embedded.
type plainCapabilities protocol.ServerCapabilities

func pathsOf(folders []protocol.WorkspaceFolder) (paths []string) {
	for _, folder := range folders {
		if path, ok := document.PathOf(folder.URI); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// settings adds the editor's settings to those of the command line.
func (c *call) settings(raw json.RawMessage) workspace.Settings {
	var sent workspace.Settings
	// Lua cannot tell an empty object from an empty list.
	if len(raw) > 0 && string(raw) != "[]" {
		if err := json.Unmarshal(raw, &sent); err != nil {
			c.tell(protocol.MessageTypeError, "prewgsl takes the settings includeDirs and defines, each a list of strings: "+err.Error())
		}
	}
	return workspace.Settings{
		IncludeDirs: slices.Concat(c.options.IncludeDirs, sent.IncludeDirs),
		Defines:     slices.Concat(c.options.Defines, sent.Defines),
	}
}

func (c *call) tell(kind protocol.MessageType, message string) {
	c.sent(c.conn.Notify(c.ctx, protocol.ServerWindowShowMessage, protocol.ShowMessageParams{Type: kind, Message: message}))
}

// watchFiles asks to hear of changes on the disk. Without that, the next edit finds them.
func watchFiles(c *call, _ json.RawMessage) (any, error) {
	if c.client.watchesFiles {
		watchers := []protocol.FileSystemWatcher{{GlobPattern: "**/*.{wgsl,wesl,tmpl,variants}"}, {GlobPattern: "**/" + wesl.ManifestName}}
		c.ask(protocol.ServerClientRegisterCapability, protocol.RegistrationParams{Registrations: []protocol.Registration{{
			ID: "files", Method: protocol.MethodWorkspaceDidChangeWatchedFiles,
			RegisterOptions: protocol.DidChangeWatchedFilesRegistrationOptions{Watchers: watchers},
		}}})
	}
	return nil, nil
}

func didOpen(c *call, params *protocol.DidOpenTextDocumentParams) *workspace.Snapshot {
	item := params.TextDocument
	path, isFile := document.PathOf(item.URI)
	if !isFile {
		// A buffer that has no file still needs a name, which also says what language it is in.
		if path = url.QueryEscape(item.URI); item.LanguageID == "wesl" && !wesl.IsFileName(path) {
			path += ".wesl"
		}
	}
	return c.WithDocument(&workspace.Document{Text: document.New(path, item.Text), URI: item.URI, Version: item.Version})
}

func didChange(c *call, params *protocol.DidChangeTextDocumentParams) *workspace.Snapshot {
	d := c.Document(c.pathOf(params.TextDocument.URI))
	if d == nil {
		return c.Snapshot
	}
	text := d.Text
	for _, change := range params.ContentChanges {
		switch change := change.(type) {
		case protocol.TextDocumentContentChangeEvent:
			text = text.Edited(*change.Range, change.Text, c.client.encoding)
		case protocol.TextDocumentContentChangeEventWhole:
			text = document.New(d.Path, change.Text)
		}
	}
	return c.WithDocument(&workspace.Document{Text: text, URI: d.URI, Version: params.TextDocument.Version})
}

func didSave(c *call, params *protocol.DidSaveTextDocumentParams) *workspace.Snapshot {
	return c.WithDiskChanges(c.pathOf(params.TextDocument.URI))
}

func didClose(c *call, params *protocol.DidCloseTextDocumentParams) *workspace.Snapshot {
	return c.WithoutDocument(c.pathOf(params.TextDocument.URI))
}

func didChangeFiles(c *call, params *protocol.DidChangeWatchedFilesParams) *workspace.Snapshot {
	var paths []string
	for _, event := range params.Changes {
		paths = append(paths, c.pathOf(event.URI))
	}
	return c.WithDiskChanges(paths...)
}

func didChangeFolders(c *call, params *protocol.DidChangeWorkspaceFoldersParams) *workspace.Snapshot {
	removed := pathsOf(params.Event.Removed)
	kept := slices.DeleteFunc(c.Folders(), func(folder string) bool { return slices.Contains(removed, folder) })
	return c.WithFolders(append(kept, pathsOf(params.Event.Added)...))
}

type settingsParams struct{ Settings json.RawMessage }

func didChangeSettings(c *call, params *settingsParams) *workspace.Snapshot {
	var sections struct{ Prewgsl json.RawMessage }
	// Editors also send other servers' settings, and empty ones.
	if json.Unmarshal(params.Settings, &sections) != nil || sections.Prewgsl == nil {
		return c.Snapshot
	}
	return c.WithSettings(c.settings(sections.Prewgsl))
}
