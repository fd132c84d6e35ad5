"""What every instruction set and every prover stands on.

Values: graph, bits, vectors, affine. Objects: assembler, linker, sections. Memory: regions, memory.
Execution: machine on symbols; native and emulation on real inputs.
"""
