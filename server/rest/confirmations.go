package rest

import (
	"encoding/json"

	"github.com/gin-gonic/gin"

	"yclens/policy"
)

// ConfirmationList is the confirmations that a caller asked for or may answer.
type ConfirmationList struct {
	Confirmations []policy.Approval `json:"confirmations"`
}

func (s *server) policy(c *gin.Context, caller *policy.Caller) error {
	return respond(c, s.Gateway.View(caller))
}

func (s *server) listConfirmations(c *gin.Context, caller *policy.Caller) error {
	approvals, err := s.Confirmations.List(c.Request.Context(), caller)
	if err != nil {
		return err
	}
	return respond(c, ConfirmationList{approvals})
}

func (s *server) getConfirmation(c *gin.Context, caller *policy.Caller) error {
	approval, err := s.Confirmations.Get(c.Request.Context(), caller, c.Param("id"))
	if err != nil {
		return err
	}
	return respond(c, approval)
}

func (s *server) answer(answer policy.Status) handler {
	return func(c *gin.Context, caller *policy.Caller) error {
		approval, err := s.Confirmations.Answer(c.Request.Context(), caller, c.Param("id"), answer)
		if err != nil {
			return err
		}
		answered, err := json.Marshal(approval.Confirmation)
		if err := s.Gateway.Record(caller, action(c), answered, err); err != nil {
			return err
		}
		return respond(c, approval)
	}
}
