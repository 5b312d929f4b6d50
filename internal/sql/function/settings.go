package function

import "github.com/gamay-db/gamay/internal/vector"

// NewKernel returns a kernel, for one goroutine, of a form that Resolve chose.
// The arguments are converted ones. It fails if a constant setting is wrong.
func (f Form) NewKernel(args []Argument) (Kernel, error) {
	if f.Prepare == nil {
		return f.Run, nil
	}
	settings := make([]vector.Value, len(args))
	for i, p := range f.Params {
		switch {
		case !p.isSetting():
		case args[i].Value == nil || args[i].Value.Null:
			varying := &varyingSettings{form: f, kernels: map[string]prepared{}}
			return perRow(varying.compute), nil
		default:
			settings[i] = *args[i].Value
		}
	}
	return f.Prepare(settings)
}

// varyingSettings runs a form whose pattern, path or zone comes from a column: a row at a time,
// with a kernel for each combination of settings. No function has to provide for that itself.
type varyingSettings struct {
	form    Form
	kernels map[string]prepared
	key     []byte
	one     Frame
}

type prepared struct {
	kernel Kernel
	err    error
}

func (v *varyingSettings) compute(f *Frame) error {
	if v.one.Out == nil {
		v.one = Frame{Rows: 1, Out: vector.New(f.Out.Type)}
		for _, arg := range f.Args {
			v.one.Args = append(v.one.Args, Column(vector.New(arg.Type)))
		}
	}
	v.key = v.key[:0]
	for i, p := range v.form.Params {
		if p.isSetting() {
			if f.isNull(i) {
				return f.putNull()
			}
			v.key = vector.AppendJSONString(v.key, f.text(i))
		}
		v.one.Args[i].Reset(f.Args[i].Type)
		v.one.Args[i].AppendRow(f.at(i))
	}
	p := v.prepare()
	if p.err != nil {
		return p.err
	}
	v.one.Out.Reset(f.Out.Type)
	v.one.Faults = v.one.Faults[:0]
	if p.kernel(&v.one); len(v.one.Faults) > 0 {
		return v.one.Faults[0].Err
	}
	f.Out.AppendRow(v.one.Out, 0)
	return nil
}

func (v *varyingSettings) prepare() prepared {
	const mostKept = 256
	p, known := v.kernels[string(v.key)]
	if known {
		return p
	}
	if len(v.kernels) == mostKept {
		clear(v.kernels)
	}
	settings := make([]vector.Value, len(v.one.Args))
	for i, param := range v.form.Params {
		if param.isSetting() {
			settings[i] = v.one.Args[i].Value(0)
		}
	}
	p.kernel, p.err = v.form.Prepare(settings)
	v.kernels[string(v.key)] = p
	return p
}
