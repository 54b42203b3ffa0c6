package docsearch

import (
	"regexp"

	"yclens/internal/words"
)

// intent is the confidence, from 0 to 1, that a query asks for each kind of page.
type intent [kindCount]float64

var (
	// A command, a flag, Service.Method, or a word for one of them.
	namesReference = regexp.MustCompile(`(^|\s)(yc [a-z-]+ [a-z]|--[a-z])|[A-Z][a-z]\w+\.[A-Za-z]{3}|[a-z]Service\b|` +
		`(?i:\b(grpc|rest api|method|flags?|rpc)\b|(^|\s)(метод|флаг)[аи]?(\s|$))`)
	// The name of a field or a constant, an error code, or a mention of the API.
	suggestsReference = regexp.MustCompile(`[a-z]{3}[A-Z][a-z]+[A-Z]|\b[a-z]{3,}[A-Z][a-z]|[A-Z]{3}_[A-Z]{3}|` +
		`(?i:\b(error|status|response) codes?\b|\bapi\b( [^gk]|$)|коды? (ошиб|ответ))`)
	namesTrouble = regexp.MustCompile(`(?i)\b(not|no|cannot|unable|stuck|denied|why|[45]\d\d)\b|n['’]t\b|(^|\s)(не|почему)\s`)
)

var kindByConcept = map[string]kind{
	"~price": kindPricing, "~cost": kindPricing, "~free": kindPricing, "~charge": kindPricing, "~pay": kindPricing, "~money": kindPricing,
	"~limit": kindLimits, "~quota": kindLimits, "~maximum": kindLimits,
	"~error": kindTroubleshooting, "~fail": kindTroubleshooting,
}

func intentOf(text string, concepts []words.Concept) (asked intent) {
	for _, c := range concepts {
		if k, ok := kindByConcept[c.Term]; ok {
			asked[k] = 1
		}
	}
	if namesTrouble.MatchString(text) {
		asked[kindTroubleshooting] = 1
	}
	if namesReference.MatchString(text) {
		asked[kindReference] = 1
	} else if suggestsReference.MatchString(text) {
		asked[kindReference] = 0.5
	}
	return asked
}
