package fakecloud

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"strconv"

	"yclens/internal/lists"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"yclens/demo/estate"
)

var httpStatus = map[codes.Code]int{
	codes.InvalidArgument: http.StatusBadRequest, codes.Unauthenticated: http.StatusUnauthorized, codes.PermissionDenied: http.StatusForbidden,
	codes.NotFound: http.StatusNotFound, codes.ResourceExhausted: http.StatusTooManyRequests, codes.Unavailable: http.StatusServiceUnavailable,
}

// metricsReply is the body of both metrics methods.
type metricsReply struct {
	Metrics       []metric `json:"metrics"`
	NextPageToken string   `json:"nextPageToken,omitempty"`
}

type metric struct {
	Name       string            `json:"name"`
	Labels     map[string]string `json:"labels"`
	Type       string            `json:"type"`
	Timeseries *timeseries       `json:"timeseries,omitempty"`
}

func metricOf(labels map[string]string, points *timeseries) metric {
	m := metric{Name: labels["name"], Labels: maps.Clone(labels), Type: "DGAUGE", Timeseries: points}
	delete(m.Labels, "name")
	return m
}

func (s *Server) serveREST(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	reply, err := s.answerREST(r)
	if err != nil {
		w.WriteHeader(cmp.Or(httpStatus[status.Code(err)], http.StatusInternalServerError))
		_ = json.NewEncoder(w).Encode(status.Convert(err).Proto())
		return
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (s *Server) answerREST(r *http.Request) (*metricsReply, error) {
	folder := r.URL.Query().Get("folderId")
	call := Call{Method: r.Method + " " + r.URL.Path, IDs: []string{folder}, NextPage: r.URL.Query().Get("pageToken") != ""}
	if err := s.admit(r.Context(), call, r.Header.Get("Authorization")); err != nil {
		return nil, err
	}
	if s.Estate.Get(folder) == nil {
		return nil, failure(codes.NotFound, "Folder not found")
	}
	switch call.Method {
	case "POST /monitoring/v2/data/read":
		return readMetrics(r, s.Estate.Metrics(folder))
	case "GET /monitoring/v2/metrics":
		return s.listMetrics(r, s.Estate.Metrics(folder))
	}
	return nil, failure(codes.NotFound, "Unknown method")
}

func (s *Server) listMetrics(r *http.Request, all []estate.Series) (*metricsReply, error) {
	query := r.URL.Query()
	size, sizeErr := strconv.Atoi(cmp.Or(query.Get("pageSize"), "30"))
	start, tokenErr := strconv.Atoi(cmp.Or(query.Get("pageToken"), "0"))
	selectors := inBraces.FindStringSubmatch(cmp.Or(query.Get("selectors"), "{}"))
	if selectors == nil {
		return nil, failure(codes.InvalidArgument, "Selectors go in braces")
	}
	found, err := selectSeries(all, selectors[1])
	if err != nil || sizeErr != nil || tokenErr != nil || size < 1 || size > 10_000 || start < 0 || start > len(found) {
		return nil, failure(codes.InvalidArgument, "Invalid selectors, pageSize or pageToken")
	}
	reply, end := &metricsReply{}, min(start+s.capPage(size), len(found))
	reply.Metrics = lists.Map(found[start:end], func(series estate.Series) metric { return metricOf(series.Labels, nil) })
	if end < len(found) {
		reply.NextPageToken = strconv.Itoa(end)
	}
	return reply, nil
}
