// Command agent is a whole assistant: a model behind any OpenAI-compatible endpoint, with the tools of yclens.
//
//	YCLENS_URL=… YCLENS_TOKEN=… MODEL_URL=… MODEL=… MODEL_KEY=… go run ./examples/agent "why did the bill go up?"
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// message holds what the loop reads of a model's message.
type message struct {
	Content   string
	ToolCalls []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

func main() {
	yclens, token := os.Getenv("YCLENS_URL"), os.Getenv("YCLENS_TOKEN")
	chat := struct {
		Model    string            `json:"model"`
		Messages []json.RawMessage `json:"messages"`
		Tools    []json.RawMessage `json:"tools"`
	}{Model: os.Getenv("MODEL")}
	addMessage := func(fields map[string]string) { chat.Messages = append(chat.Messages, must(json.Marshal(fields))) }
	addMessage(map[string]string{"role": "user", "content": strings.Join(os.Args[1:], " ")})

	list := send("GET", yclens+"/v1/tools?format=openai", token, "application/json", nil)
	if json.Unmarshal(list, &chat) != nil || len(chat.Tools) == 0 {
		log.Fatalf("yclens: %s", list)
	}
	for range 10 {
		request, _ := json.Marshal(chat)
		response := send("POST", os.Getenv("MODEL_URL")+"/chat/completions", os.Getenv("MODEL_KEY"), "application/json", request)
		var completion struct {
			Choices []struct{ Message json.RawMessage }
		}
		var reply message
		if json.Unmarshal(response, &completion) != nil || len(completion.Choices) == 0 || json.Unmarshal(completion.Choices[0].Message, &reply) != nil {
			log.Fatalf("model: %s", response)
		}
		if len(reply.ToolCalls) == 0 {
			fmt.Println(reply.Content)
			return
		}
		// The message goes back whole: reasoning models refuse a history without their own fields.
		chat.Messages = append(chat.Messages, completion.Choices[0].Message)
		for _, call := range reply.ToolCalls {
			// One route runs search_tools, call_tool and any operation. An error's text tells the model what to do next.
			text := send("POST", yclens+"/v1/ops/"+url.PathEscape(call.Function.Name), token, "text/plain", []byte(call.Function.Arguments))
			addMessage(map[string]string{"role": "tool", "tool_call_id": call.ID, "content": string(text)})
		}
	}
	log.Fatal("no answer in ten turns")
}

func send(method, address, token, accept string, body []byte) []byte {
	request := must(http.NewRequest(method, address, bytes.NewReader(body)))
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Accept": {accept}, "Content-Type": {"application/json"}}
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // closed below
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
