package infra

import (
	"context"
	"time"

	"github.com/yandex-cloud/go-genproto/yandex/cloud/serverless/workflows/v1"

	"yclens/internal/lists"
	"yclens/internal/op"
	"yclens/internal/yc"
)

type workflow struct {
	Resource
	Public                      bool
	ServiceAccountID, NetworkID string
}

// Workflows are the serverless workflows.
var Workflows = declare(kindSpec{
	noun: "workflow", op: "serverless_workflows", spend: lowSpend,
	list: listOperation[statusArgs]("List workflows. For their runs, use serverless_workflow_executions."),
}, func(w *workflow) fields {
	return fields{flag("public", w.Public), createdAge(w.Resource), serviceAccountField(w.ServiceAccountID), networkField(w.NetworkID)}
}, listSource(workflows.WorkflowService_List_FullMethodName, func(m *workflows.WorkflowPreview) workflow {
	return workflow{Public: m.GetIsPublic(), ServiceAccountID: m.GetServiceAccountId(), NetworkID: m.GetNetworkId()}
}))

type execution struct {
	Resource
	Took time.Duration
}

var executions = declare(kindSpec{
	noun: "execution", op: "serverless_workflow_executions", lifetime: time.Minute, parent: Workflows.kind, order: newestFirst,
	list: listOperation[struct {
		folderArgs
		Workflow op.List `json:"workflow" role:"parent"`
		Status   op.List `json:"status"`
		queryArgs
	}]("List workflow runs, newest first: status, duration, failed steps. Never inputs or results."),
}, func(e *execution) fields {
	return fields{text("started_utc", minuteText(e.Created)), period("took", e.Took)}
}, listSource(workflows.ExecutionService_List_FullMethodName, func(m *workflows.ExecutionPreview) execution {
	return execution{Resource{Created: timeOf(m.GetStartedAt())}, m.GetDuration().AsDuration()}
}))

// names is the details of a kind whose full reply holds secrets, so that only some names are kept.
type names struct {
	Resource
	Names []string
}

// A step's error message can quote its input, so only the code is kept.
var _ = declare(kindSpec{noun: "failed_steps", op: "serverless_workflow_executions", detailsOf: executions.kind},
	func(n *names) fields { return fields{text("failed_steps", n.Names...)} },
	customSource(workflows.ExecutionService_GetHistory_FullMethodName, func(ctx context.Context, cloud Cloud, run *record) ([]names, error) {
		if run.Status != "failed" {
			return nil, nil
		}
		steps, err := yc.ListOf[*workflows.HistoryEntry](ctx, cloud, workflows.ExecutionService_GetHistory_FullMethodName, run.ID)
		failed := lists.Filter(steps, func(step *workflows.HistoryEntry) bool { return step.GetStatus() == workflows.HistoryEntry_FAILED })
		return []names{{Names: lists.Map(failed, func(step *workflows.HistoryEntry) string {
			n := protoValueOf(step)
			code := n.at("error.error_code", "last_error.error_code").text()
			return n.at("title", "id").text() + textIf(code != "", " ("+code+")")
		})}}, err
	}))
