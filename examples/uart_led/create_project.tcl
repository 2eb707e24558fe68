# Makes build/uart_led.xpr beside this script: vivado -mode batch -source create_project.tcl
set root [file dirname [file normalize [info script]]]

create_project uart_led [file join $root build] -part xc7a35tcpg236-1

add_files [glob -directory [file join $root rtl] *.vhd *.sv]
add_files -fileset constrs_1 [list [file join $root constraints top.xdc]]
add_files -fileset sim_1 [glob -directory [file join $root sim] *.vhd *.sv]

set_property top top [get_filesets sources_1]
set_property top tb_uart_rx [get_filesets sim_1]
