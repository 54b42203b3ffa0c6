package fakecloud

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/logging/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// messageFilter is the one form of the filter language that is understood.
var messageFilter = regexp.MustCompile(`^message: ("(?:[^"\\]|\\.)*")(?: OR \(resource_type = "([\w.]+)" AND json_payload: ("(?:[^"\\]|\\.)*")\))?$`)

// readLogs pages through a group's entries, oldest first. A page token is the criteria with a later start.
func (s *Server) readLogs(r *logging.ReadRequest) (proto.Message, error) {
	criteria := proto.CloneOf(r.GetCriteria())
	if criteria == nil {
		criteria = &logging.Criteria{}
		token, err := base64.StdEncoding.DecodeString(r.GetPageToken())
		if err != nil || proto.Unmarshal(token, criteria) != nil {
			return nil, failure(codes.InvalidArgument, "Invalid page_token")
		}
	}
	if s.Estate.Get(criteria.LogGroupId) == nil {
		return nil, failure(codes.NotFound, "Log group not found")
	}
	var text, resourceType, inPayload string
	if criteria.Filter != "" {
		match := messageFilter.FindStringSubmatch(criteria.Filter)
		if match == nil {
			return nil, failure(codes.InvalidArgument, fmt.Sprintf("Cannot parse %s", criteria.Filter))
		}
		text, _ = strconv.Unquote(match[1])
		inPayload, _ = strconv.Unquote(match[3])
		resourceType = match[2]
	}
	until := time.Now()
	if criteria.Until != nil {
		until = criteria.Until.AsTime()
	}
	reply := &logging.ReadResponse{LogGroupId: criteria.LogGroupId}
	size := s.capPage(int(criteria.PageSize))
	for entry := range s.Estate.Logs(criteria.LogGroupId, criteria.Since.AsTime(), until) {
		hasText := containsFold(entry.Message, text) || entry.Resource.GetType() == resourceType && containsFold(protojson.Format(entry.JsonPayload), inPayload)
		if !hasText ||
			len(criteria.Levels) > 0 && !slices.Contains(criteria.Levels, entry.Level) ||
			len(criteria.ResourceIds) > 0 && !slices.Contains(criteria.ResourceIds, entry.Resource.Id) {
			continue
		}
		if len(reply.Entries) == size {
			criteria.Since = timestamppb.New(entry.Timestamp.AsTime())
			token, err := proto.Marshal(criteria)
			reply.NextPageToken = base64.StdEncoding.EncodeToString(token)
			return reply, err
		}
		reply.Entries = append(reply.Entries, entry)
	}
	return reply, nil
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}
