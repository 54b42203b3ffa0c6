package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxLineBytes leaves room for a byte order mark and spaces around a message.
	maxLineBytes = maxRequestBytes + 1024
	// maxBatch bounds the replies that are held until the last of a batch is ready.
	maxBatch = 100
)

var errTooLong = &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "a message may have 1 MiB"}

// Stdio is the transport over a process's input and output. It answers a line that is not a message
// with an error and goes on, where the SDK's own would end the session.
func Stdio(in io.Reader, out io.WriteCloser) mcp.Transport {
	valid, sink := io.Pipe()
	go func() { sink.CloseWithError(passValid(bufio.NewReader(in), sink, out)) }()
	return paced{&mcp.IOTransport{Reader: valid, Writer: out}}
}

func passValid(in *bufio.Reader, server, client io.Writer) error {
	for {
		line, end := readLine(in)
		if len(line) > maxLineBytes {
			// The answer comes first, because the line may never end.
			if err := refuse(client, line, errTooLong); err != nil {
				return err
			}
			line = nil
		}
		for errors.Is(end, bufio.ErrBufferFull) {
			_, end = in.ReadSlice('\n')
		}
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		frames, fault := framesOf(line)
		if fault != nil {
			if err := refuse(client, line, fault); err != nil {
				return err
			}
		}
		for _, frame := range frames {
			if _, err := server.Write(append(frame, '\n')); err != nil {
				return err
			}
		}
		if end != nil {
			return end
		}
	}
}

// readLine stops with bufio.ErrBufferFull once it has more than maxLineBytes.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		if line = append(line, part...); !errors.Is(err, bufio.ErrBufferFull) || len(line) > maxLineBytes {
			return line, err
		}
	}
}

// framesOf returns what the SDK is to read in place of a line.
func framesOf(line []byte) ([]json.RawMessage, *jsonrpc.Error) {
	switch {
	case len(line) == 0:
		return nil, nil
	case len(line) > maxRequestBytes:
		return nil, errTooLong
	case !json.Valid(line):
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "each line must be one JSON value"}
	}
	frames := []json.RawMessage{line}
	var batch []json.RawMessage
	var err error
	if json.Unmarshal(line, &batch) == nil && len(batch) > 0 {
		frames, err = splitBatch(batch)
	} else {
		_, err = jsonrpc.DecodeMessage(line)
	}
	if err != nil {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: err.Error()}
	}
	return frames, nil
}

// splitBatch takes the notifications out of a batch: the SDK would wait for their answers, and so never send the others.
func splitBatch(batch []json.RawMessage) (frames []json.RawMessage, err error) {
	if len(batch) > maxBatch {
		return nil, fmt.Errorf("a batch may have %d messages", maxBatch)
	}
	calls, ids := []json.RawMessage{}, map[jsonrpc.ID]bool{}
	for _, frame := range batch {
		message, err := jsonrpc.DecodeMessage(frame)
		if err != nil {
			return nil, err
		}
		switch request, ok := message.(*jsonrpc.Request); {
		case !ok || !request.IsCall():
			frames = append(frames, frame)
		case ids[request.ID]:
			return nil, errors.New("two requests of a batch have one id")
		default:
			calls, ids[request.ID] = append(calls, frame), true
		}
	}
	if len(calls) == 0 {
		return frames, nil
	}
	rest, err := json.Marshal(calls)
	return append(frames, rest), err
}

// refuse writes the error in one piece, so that it cannot land inside a reply.
func refuse(client io.Writer, line []byte, fault *jsonrpc.Error) error {
	return json.NewEncoder(client).Encode(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   *jsonrpc.Error  `json:"error"`
	}{"2.0", idOf(line), fault})
}

// idOf finds a message's id even if the message breaks off after it. An id that cannot be read is nil.
func idOf(message []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(message))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return nil
		}
		if key == "id" {
			return value
		}
	}
}
