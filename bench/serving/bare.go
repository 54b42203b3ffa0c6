package serving

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/gin-gonic/gin"
)

// BareCommand is the hidden bench command that runs ServeBare, so that both sides are processes of their own.
const BareCommand = "bare-server"

// ServeBare reads one line from standard input, prints its address, and answers
// every operation with that line until the input closes.
func ServeBare() error {
	input := bufio.NewReader(os.Stdin)
	body, err := input.ReadBytes('\n')
	if err != nil {
		return err
	}
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.POST("/v1/ops/:name", func(c *gin.Context) { c.Data(http.StatusOK, "application/json; charset=utf-8", body) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	go func() { _ = router.RunListener(listener) }() // the other side sees a failure as refused connections
	fmt.Println(listener.Addr())
	_, err = io.Copy(io.Discard, input)
	return err
}

func (s *serverProcess) startBare(ctx context.Context, body []byte) (address string, stop func(), err error) {
	cmd := s.Command(ctx, "bench", BareCommand)
	input, err := cmd.StdinPipe()
	if err != nil {
		return "", nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = input.Close() // which ends it
		_ = cmd.Wait()
	}
	if _, err = input.Write(body); err == nil {
		address, err = bufio.NewReader(output).ReadString('\n')
	}
	if err != nil {
		stop()
		return "", nil, err
	}
	return strings.TrimSpace(address), stop, nil
}
