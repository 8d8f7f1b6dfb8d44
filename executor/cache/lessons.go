package cache

import (
	"slices"

	"splitql-proxy/planner/reuse"
)

// Lesson is the part of a family's history that outlasts the process.
type Lesson struct {
	Family reuse.Hash
	History
	Built         reuse.Hash
	Setbacks, Due int
	Topic         reuse.Topic
}

// These bound the latest lessons that are saved, and those among them that keep their topic, which is far larger.
const maxLessons, maxSavedTopics = 1024, 128

func (a *Advisor) hasUnsaved() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.learnt
}

// noteLesson must be called under the lock.
func (a *Advisor) noteLesson() {
	a.learnt = true
	a.wake()
}

// lessons returns what is to be saved, the newest first.
func (a *Advisor) lessons() (lessons []Lesson) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.learnt = false
	families, topics := a.histories.Keys(), 0
	for _, family := range slices.Backward(families[max(0, len(families)-maxLessons):]) {
		h, _ := a.histories.Peek(family)
		lesson := Lesson{Family: family, History: h.History, Built: h.built, Setbacks: h.setbacks, Due: h.due}
		if h.topic != nil && topics < maxSavedTopics {
			lesson.Topic, topics = h.topic, topics+1
		}
		lessons = append(lessons, lesson)
	}
	return lessons
}

// relearn takes in an earlier process's lessons.
func (a *Advisor) relearn(lessons []Lesson) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, lesson := range slices.Backward(lessons) {
		if !a.histories.Contains(lesson.Family) {
			a.histories.Add(lesson.Family, &history{History: lesson.History, built: lesson.Built, setbacks: lesson.Setbacks, due: lesson.Due, topic: lesson.Topic})
		}
	}
}
