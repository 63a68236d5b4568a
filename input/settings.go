package input

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/redpanda-data/benthos/v4/public/service"

	"github.com/connectfilelog/connect-filelog/internal/engine"
	"github.com/connectfilelog/connect-filelog/internal/find/pattern"
	"github.com/connectfilelog/connect-filelog/internal/find/watch"
	"github.com/connectfilelog/connect-filelog/internal/read/format"
	"github.com/connectfilelog/connect-filelog/internal/read/frame"
)

type settings struct {
	engine engine.Config
	replay bool
}

// fields reads settings, and collects what is wrong with them.
type fields struct {
	conf   *service.ParsedConfig
	faults []error
}

func (f *fields) refuse(name, value, allowed string) {
	f.faults = append(f.faults, fmt.Errorf("%s: %q is not allowed: %s", name, value, allowed))
}

func get[T any](f *fields, field func(...string) (T, error), name string) T {
	value, err := field(strings.Split(name, ".")...)
	f.faults = append(f.faults, err)
	return value
}

func (f *fields) text(name string) string {
	return get(f, f.conf.FieldString, name)
}

func (f *fields) flag(name string) bool {
	return get(f, f.conf.FieldBool, name)
}

func (f *fields) choice(name string) string {
	value := f.text(name)
	if !slices.Contains(choices[name], value) {
		f.refuse(name, value, oneOf(choices[name]))
	}
	return value
}

func (f *fields) path(name string) string {
	value := f.text(name)
	if strings.Contains(value, "\x00") {
		f.refuse(name, value, pathRule)
	}
	return value
}

func (f *fields) count(name string) int {
	value := get(f, f.conf.FieldInt, name)
	if value < 0 {
		f.refuse(name, fmt.Sprint(value), countRule)
	}
	return min(value, math.MaxInt32)
}

func (f *fields) millis(name string) time.Duration {
	return time.Duration(f.count(name)) * time.Millisecond
}

func (f *fields) duration(name string) time.Duration {
	value := f.text(name)
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		f.refuse(name, value, durationRule)
	}
	return d
}

func (f *fields) durationOrOff(name string) time.Duration {
	if value := f.text(name); value == off || value == "" {
		return 0
	}
	return f.duration(name)
}

func parseSettings(conf *service.ParsedConfig) (settings, error) {
	f := &fields{conf: conf}
	s := settings{replay: f.flag(fieldReplay), engine: engine.Config{
		Frame:              f.framing(),
		Format:             f.format(),
		Blocks:             f.choice(fieldEmit) == "blocks",
		MetadataDir:        f.path(fieldMetadataDir),
		CommitInterval:     f.duration(fieldCommitInterval),
		StartAtEnd:         f.choice(fieldStartPosition) == "end",
		IgnoreOlder:        f.durationOrOff(fieldIgnoreOlder),
		StopAtEOF:          f.flag(fieldStopAtEOF),
		CatchUp:            f.flag(fieldCatchUp),
		PartialLineTimeout: f.durationOrOff(fieldPartialTimeout),
		CloseRemovedAfter:  f.duration(fieldCloseRemoved),
		MaxOpenFiles:       f.count(fieldMaxOpenFiles),
		TurnRecords:        f.count(fieldTurnRecords),
		BatchRecords:       f.count(fieldBatchRecords),
		FillTimeout:        f.millis(fieldPollTimeout),
		Threads:            f.count(fieldThreads),
		Rescan:             f.backoff(),
	}}
	if f.choice(fieldErrorMode) == "stream" {
		s.engine.BadRecords = engine.Stream
	}
	if s.engine.MetadataDir == "" && s.engine.StartAtEnd {
		f.refuse(fieldStartPosition, "end", needsDir)
	}
	if s.engine.MetadataDir == "" && s.engine.IgnoreOlder > 0 {
		f.refuse(fieldIgnoreOlder, f.text(fieldIgnoreOlder), needsDir)
	}
	var err error
	s.engine.Paths, err = pattern.Compile(get(f, conf.FieldStringList, fieldPaths), get(f, conf.FieldStringList, fieldExclude), f.path(fieldRoot))
	return s, errors.Join(append(f.faults, err)...)
}

func (f *fields) backoff() watch.Backoff {
	b := watch.Backoff{Init: f.millis(fieldBackoffInit), Max: f.millis(fieldBackoffMax), Factor: get(f, f.conf.FieldFloat, fieldBackoffFactor)}
	if b.Init > b.Max {
		f.refuse(fieldBackoffInit, fmt.Sprint(b.Init.Milliseconds()), fmt.Sprintf("use at most %s, which is %d", fieldBackoffMax, b.Max.Milliseconds()))
	}
	if !(b.Factor >= 1) {
		f.refuse(fieldBackoffFactor, fmt.Sprint(b.Factor), factorRule)
	}
	return b
}

func (f *fields) framing() (c frame.Config) {
	c.Container = map[string]frame.Container{"cri": frame.CRI, "docker": frame.Docker, "auto": frame.AnyContainer}[f.choice(fieldContainer)]
	size, err := humanize.ParseBytes(f.text(fieldMaxRecordSize))
	if c.MaxSize = int(size); err != nil || size < 1 || size > humanize.GiByte {
		f.refuse(fieldMaxRecordSize, f.text(fieldMaxRecordSize), sizeRule)
	}
	if c.Encoding, err = frame.LookupEncoding(f.text(fieldEncoding)); err != nil {
		f.refuse(fieldEncoding, f.text(fieldEncoding), err.Error())
	}
	if f.conf.Contains(fieldMultiline, fieldStartPattern) {
		const name = fieldMultiline + "." + fieldStartPattern
		if c.StartPattern, err = regexp.Compile(f.text(name)); err != nil || f.text(name) == "" {
			f.refuse(name, f.text(name), regexpRule)
		}
		c.Timeout = f.duration(fieldMultiline + "." + fieldTimeout)
	}
	return c
}

func (f *fields) format() *format.Format {
	options := format.Options{Name: f.text(fieldFormat), Delimiter: f.text(fieldDelimiter), Regexp: f.text(fieldRegexp)}
	if f.conf.Contains(fieldColumns) {
		for _, conf := range get(f, f.conf.FieldObjectList, fieldColumns) {
			column := &fields{conf: conf}
			options.Columns = append(options.Columns, format.Column{
				Name: column.text(fieldName), Type: column.text(fieldType),
				Default: column.expression(fieldDefault), Materialized: column.expression(fieldMaterialized),
			})
			if err := errors.Join(column.faults...); err != nil {
				f.faults = append(f.faults, fmt.Errorf("%s: %q: %w", fieldColumns, column.text(fieldName), err))
				return nil
			}
		}
	}
	compiled, err := format.Compile(options)
	f.faults = append(f.faults, err)
	return compiled
}

func (f *fields) expression(name string) *format.Expression {
	if !f.conf.Contains(name) {
		return nil
	}
	executor := get(f, f.conf.FieldBloblang, name)
	return &format.Expression{Source: f.text(name), Eval: func(row map[string]any) (any, error) {
		// Query would give the row itself for a mapping that assigns nothing.
		var result any
		err := executor.Overlay(row, &result)
		return result, err
	}}
}
