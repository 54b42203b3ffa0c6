package estate

import (
	"slices"

	"google.golang.org/protobuf/proto"
)

// Remove takes the item with this id out of the estate.
func (e *Estate) Remove(id string) {
	it := e.byID[id]
	kind, isIt := proto.MessageName(it.Message), func(other *Item) bool { return other == it }
	delete(e.byID, id)
	e.byType[kind] = slices.DeleteFunc(e.byType[kind], isIt)
	for _, key := range it.keys() {
		if listed := e.byKey[key]; listed != nil {
			listed[kind] = slices.DeleteFunc(listed[kind], isIt)
		}
	}
}

// Edit changes the message with this id, and lists it again under the ids that it then has.
func Edit[M proto.Message](e *Estate, id string, change func(M)) {
	it := e.byID[id]
	e.Remove(id)
	change(it.Message.(M))
	e.add(it)
}
