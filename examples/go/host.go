// Accordion's conductor protocol, version 1, on the standard library. See docs/protocol.md.

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/textproto"
	"os"
	"strconv"
)

const (
	version        = 1
	methodNotFound = -32601
)

type Object = map[string]any

type Edit struct {
	Op     string `json:"op"`
	ID     string `json:"id"`
	Digest string `json:"digest,omitempty"`
	Reason string `json:"reason,omitempty"`
}

type message struct {
	ID, Params, Result json.RawMessage
	Method             string
	Error              *struct{ Message string }
}

// Host is the other end of stdin and stdout.
type Host struct {
	// Branch goes into the params of propose and handoff.
	Branch int
	in     *textproto.Reader
	out    io.Writer
	lastID int
}

// Request calls text, propose, model or handoff from within conduct, and waits for the result.
func (host *Host) Request(method string, params Object, result any) error {
	host.lastID++
	host.send(Object{"id": host.lastID, "method": method, "params": params})
	reply := host.receive()
	for ; reply.Method != ""; reply = host.receive() {
		host.decline(reply)
	}
	if reply.Error != nil {
		return errors.New(reply.Error.Message)
	}
	return json.Unmarshal(reply.Result, result)
}

// Notify sends status, scores or notice.
func (host *Host) Notify(method string, params Object) {
	host.send(Object{"method": method, "params": params})
}

// Serve calls conduct whenever the tree has changed, until stdin closes.
func Serve(conduct func(*Tree, *Host) []Edit) {
	host := &Host{in: textproto.NewReader(bufio.NewReader(os.Stdin)), out: os.Stdout}
	// Stdout carries the protocol, so fmt.Println goes to the log.
	os.Stdout = os.Stderr
	var tree Tree
	for {
		switch request := host.receive(); request.Method {
		case "initialize":
			host.send(Object{"id": request.ID, "result": Object{"version": version}})
		case "conduct":
			var params struct {
				Branch int
				Diff   Diff
			}
			must(json.Unmarshal(request.Params, &params))
			host.Branch = params.Branch
			tree.Apply(params.Diff)
			host.send(Object{"id": request.ID, "result": Object{"edits": conduct(&tree, host)}})
		default:
			host.decline(request)
		}
	}
}

// An unknown request gets an error, and an unknown notification nothing.
func (host *Host) decline(request message) {
	if request.ID != nil {
		host.send(Object{"id": request.ID, "error": Object{"code": methodNotFound, "message": "unknown method"}})
	}
}

func (host *Host) send(fields Object) {
	fields["jsonrpc"] = "2.0"
	body, err := json.Marshal(fields)
	must(err)
	_, err = fmt.Fprintf(host.out, "Content-Length: %d\r\n\r\n%s", len(body), body)
	must(err)
}

func (host *Host) receive() (received message) {
	header, err := host.in.ReadMIMEHeader()
	if errors.Is(err, io.EOF) {
		os.Exit(0)
	}
	must(err)
	length, err := strconv.Atoi(header.Get("Content-Length"))
	must(err)
	body := make([]byte, length)
	_, err = io.ReadFull(host.in.R, body)
	must(err)
	must(json.Unmarshal(body, &received))
	return received
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
