//go:build real

package main

import (
	"context"
	"log"
	"os"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestRealScripts(t *testing.T) {
	testscript.Run(t, scriptParams("../../testdata/real", true))
}

func init() { programs["mcp-server"] = serveNote }

// serveNote is an MCP server with one tool, which tells what $NOTE holds.
func serveNote() {
	server := mcp.NewServer(&mcp.Implementation{Name: "notes", Version: "1"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "note", Description: "Returns the note."},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "the note is " + os.Getenv("NOTE")}}}, nil, nil
		})
	if err := server.Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		log.Fatal(err)
	}
}
