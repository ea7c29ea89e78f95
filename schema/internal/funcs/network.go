package funcs

import (
	"errors"
	"fmt"
	"math/big"
	"net"

	"github.com/apparentlymart/go-cidr/cidr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func parsePrefix(s string) (*net.IPNet, error) {
	_, network, err := net.ParseCIDR(s)
	if err != nil {
		return nil, function.NewArgErrorf(0, `%q is not a network in CIDR notation, such as "10.0.0.0/16"`, s)
	}
	return network, nil
}

func wholeNumber(args []cty.Value, i int) (*big.Int, error) {
	const widest = 129 // bits, more than any address has
	if f := args[i].AsBigFloat(); f.IsInt() && f.MantExp(nil) <= widest {
		n, _ := f.Int(nil)
		return n, nil
	}
	return nil, function.NewArgErrorf(i, "a whole number that fits an address is required")
}

// extension returns the argument that says by how many bits a prefix grows.
func extension(network *net.IPNet, args []cty.Value, i int, least int64) (int, error) {
	ones, size := network.Mask.Size()
	bits, err := wholeNumber(args, i)
	if err != nil || !bits.IsInt64() || bits.Int64() < least || bits.Int64() > int64(size-ones) {
		return 0, function.NewArgErrorf(i, "it must be a whole number from %d to %d, the bits that %s leaves", least, size-ones, network)
	}
	return int(bits.Int64()), nil
}

func cidrNetmask(prefix string) (string, error) {
	network, err := parsePrefix(prefix)
	if err != nil {
		return "", err
	}
	if len(network.Mask) != net.IPv4len {
		return "", errors.New("only an IPv4 network has a netmask")
	}
	return net.IP(network.Mask).String(), nil
}

func cidrHost() function.Function {
	return define(cty.String, []function.Parameter{param("prefix", cty.String), param("hostnum", cty.Number)}, func(args []cty.Value) (cty.Value, error) {
		network, err := parsePrefix(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		host, err := wholeNumber(args, 1)
		if err != nil {
			return cty.NilVal, err
		}
		ip, err := cidr.HostBig(network, host)
		return cty.StringVal(ip.String()), err
	})
}

func cidrSubnet() function.Function {
	params := []function.Parameter{param("prefix", cty.String), param("newbits", cty.Number), param("netnum", cty.Number)}
	return define(cty.String, params, func(args []cty.Value) (cty.Value, error) {
		network, err := parsePrefix(args[0].AsString())
		if err != nil {
			return cty.NilVal, err
		}
		bits, err := extension(network, args, 1, 0)
		if err != nil {
			return cty.NilVal, err
		}
		number, err := wholeNumber(args, 2)
		if err != nil || number.Sign() < 0 || number.BitLen() > bits {
			return cty.NilVal, function.NewArgErrorf(2, "it must be a whole number, 0 or more, that fits in %d bits", bits)
		}
		subnet, err := cidr.SubnetBig(network, bits, number)
		return cty.StringVal(subnet.String()), err
	})
}

// cidrSubnets deals out consecutive subnets, each at the next address that its size allows.
func cidrSubnets() function.Function {
	return function.New(&function.Spec{
		Params:   []function.Parameter{param("prefix", cty.String)},
		VarParam: new(param("newbits", cty.Number)),
		Type:     function.StaticReturnType(cty.List(cty.String)),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			network, err := parsePrefix(args[0].AsString())
			if err != nil || len(args) == 1 {
				return cty.ListValEmpty(cty.String), err
			}
			ones, size := network.Mask.Size()
			var subnets []cty.Value
			used := new(big.Int) // addresses
			for i := 1; i < len(args); i++ {
				bits, err := extension(network, args, i, 1)
				if err != nil {
					return cty.NilVal, err
				}
				// The subnet's number is used over its size, rounded up.
				hostBits, step := uint(size-ones-bits), big.NewInt(1)
				number := new(big.Int).Sub(used, step)
				if number.Rsh(number, hostBits).Add(number, step); number.BitLen() > bits {
					return cty.NilVal, function.NewArgError(i, fmt.Errorf("%s has no room left for a /%d", network, ones+bits))
				}
				used.Add(number, step).Lsh(used, hostBits)
				subnet, err := cidr.SubnetBig(network, bits, number)
				if err != nil {
					return cty.NilVal, err
				}
				subnets = append(subnets, cty.StringVal(subnet.String()))
			}
			return cty.ListVal(subnets), nil
		},
	})
}
